import type { Logger } from 'pino'
import type { Host, Plugin } from '../../plugins/sdk/index.ts'
import type { Allow, ImportMap } from '../packages/index.ts'
import type { Store } from '../store/index.ts'
import type { Clock } from './clock.ts'
import { Leases } from './leases.ts'
import { Clouds } from './ledger/clouds.ts'
import { Metrics } from './metrics.ts'
import type { Queue } from './queue/queue.ts'
import type { Random } from './random.ts'
import { Slots } from './slots.ts'

export interface Plugins {
  /** Undefined when there is no such plugin. */
  load(name: string): Promise<Plugin | undefined>
  host(name: string, progress: (message: string) => void): Host
}

export type EngineSettings = {
  /** Where packages are unpacked. */
  workDir: string
  /** Tells this computer's workers from the others. */
  hostId: string
  /** How many executions this process runs at once. */
  concurrency: number
  /** For operations that set no `max_retries`. */
  taskRetries: number
  importMap: ImportMap
  fetchAllow: Allow
  /** How long running operations get to finish when the worker is told to stop. */
  graceMs: number
  /** A command started this process in the background, perhaps on a laptop. */
  isEmbedded?: boolean
}

export interface Surroundings {
  readonly store: Store
  readonly queue: Queue
  readonly plugins: Plugins
  readonly clock: Clock
  readonly random: Random
  readonly log: Logger
  readonly settings: EngineSettings
}

/** Everything that one process's engine functions work with. */
export interface Engine extends Surroundings {
  readonly leases: Leases
  readonly clouds: Clouds
  readonly metrics: Metrics
  /** Of the executions that this process runs. */
  readonly turns: Slots
}

export function createEngine(surroundings: Surroundings): Engine {
  const turns = new Slots(surroundings.settings.concurrency)
  const metrics = new Metrics()
  return {
    ...surroundings,
    leases: new Leases(surroundings),
    clouds: new Clouds(surroundings, metrics),
    turns,
    metrics,
  }
}

/** Who is asking. */
export type Caller = { tenant: string; user: string }
