import { appendFile, rm } from 'node:fs/promises'
import { setFlagsFromString } from 'node:v8'
import type { Logger } from 'pino'
import type { Registry } from 'prom-client'
import type { Probes } from '../../client/monitoring.ts'
import { systemClock as clock } from '../../engine/clock.ts'
import { createEngine, type Engine, type EngineSettings } from '../../engine/engine.ts'
import { reasonToAvoid, reasonToRestart } from '../../engine/health.ts'
import { inProcessQueue } from '../../engine/queue/in-process.ts'
import { systemRandom as random } from '../../engine/random.ts'
import { Worker } from '../../engine/worker.ts'
import { followKeys, type KeySource } from '../../manager/keys.ts'
import { type Allow, isAllowed, readImportMap } from '../../packages/index.ts'
import { type Location, solitude } from '../../store/index.ts'
import { homeDir, inHome, makeHome } from '../home.ts'
import { setting } from '../settings.ts'
import { CliError } from '../spec.ts'
import { hostId, keySourceOf } from './identity.ts'
import { plugins } from './plugins.ts'
import { exposition, processRegistry } from './process-metrics.ts'
import { type AtEnd, stopGraceMs } from './service.ts'
import { openStoreAs } from './store.ts'
import { blaming, takeSecret, takeUrl, whole } from './values.ts'

/** Time for a manager that is stopping to let go. */
const LOCK_PATIENCE_MS = 1500

export class HomeTaken extends CliError {
  constructor() {
    super(`A manager runs in ${homeDir()} already. End it with \`slipway stop\`, or set another SLIPWAY_HOME.`)
  }
}

function allowedHosts(): Allow {
  const hosts: string[] = (setting('SLIPWAY_ALLOWED_HOSTS') ?? 'public').toLowerCase().match(/[^\s,]+/g) ?? []
  // A malformed range is refused now, not at the first download.
  for (const host of hosts) isAllowed('', '0.0.0.0', [host])
  return hosts.includes('any') ? 'any' : hosts
}

async function engineSettings(): Promise<Omit<EngineSettings, 'workDir' | 'hostId'>> {
  const importMap = setting('SLIPWAY_IMPORT_MAP')
  return {
    concurrency: whole('SLIPWAY_CONCURRENCY', 1, 10_000) ?? 20,
    taskRetries: whole('SLIPWAY_TASK_RETRIES', 0, 10_000) ?? 10,
    importMap: importMap ? await blaming('SLIPWAY_IMPORT_MAP', () => readImportMap(importMap)) : {},
    fetchAllow: await blaming('SLIPWAY_ALLOWED_HOSTS', allowedHosts),
    graceMs: stopGraceMs(),
  }
}

/** Makes this the only process on the home's SQLite store. */
async function claimHome(atEnd: AtEnd): Promise<Location> {
  const lock = await solitude.lockFile(inHome('manager.lock'), LOCK_PATIENCE_MS)
  if (!lock) throw new HomeTaken()
  atEnd(() => lock.release())
  await rm(inHome('work', 'scratch'), { recursive: true, force: true })
  const file = inHome('slipway.db')
  // SQLite gives its other files the mode of this one.
  await appendFile(file, '', { mode: 0o600 })
  return { dialect: 'sqlite', file }
}

/** Opens the store and the queue that the settings name. */
export async function openEngine(
  log: Logger,
  atEnd: AtEnd,
  role: 'manager' | 'embedded' | 'worker',
): Promise<{ engine: Engine; keySource: KeySource }> {
  // Where memory is plenty, V8 would let the heap grow to four times what is live before it collects.
  setFlagsFromString('--heap-growing-percent=40')
  const url = takeUrl('SLIPWAY_DATABASE_URL', ['postgres', 'postgresql'])
  const redisUrl = takeUrl('SLIPWAY_REDIS_URL', ['redis', 'rediss'])
  if (redisUrl && !URL.canParse(redisUrl))
    throw new CliError('SLIPWAY_REDIS_URL is no URL. Marks in its password must be percent-encoded.')
  if (redisUrl && !url)
    throw new CliError(
      'SLIPWAY_REDIS_URL is for processes that share a store. Set SLIPWAY_DATABASE_URL too, or neither.',
    )
  for (const name of ['SLIPWAY_ADMIN_PASSWORD', 'SLIPWAY_PASSWORD', 'SLIPWAY_TOKEN'] as const) takeSecret(name)
  const chosen = await engineSettings()
  await makeHome()
  const location: Location = url ? { dialect: 'postgres', url } : await claimHome(atEnd)
  const keySource = keySourceOf(!url)
  const store = await openStoreAs(role === 'worker' ? 'worker' : 'manager', location, await keySource.read(), log)
  atEnd(() => store.close())
  if (store.vault.fault) log.warn(store.vault.fault.message)
  if (!url) await store.transaction(solitude.forgetWorkers)
  if (url && !redisUrl)
    log.warn('Without SLIPWAY_REDIS_URL, other processes hear of new work and events a second or two late.')

  const queue = redisUrl
    ? (await import('../../engine/queue/redis.ts')).redisQueue({
        url: redisUrl,
        managerId: store.managerId,
        concurrency: chosen.concurrency,
        log,
      })
    : inProcessQueue(clock)
  atEnd(() => queue.close())
  const settings = { ...chosen, workDir: inHome('work'), hostId: await hostId(), isEmbedded: role === 'embedded' }
  const engine = createEngine({ store, queue, plugins, clock, random, log, settings })
  if (url) atEnd(inBackground((signal) => followKeys(engine, keySource, signal)))
  return { engine, keySource }
}

/** Returns the function that ends the work, and waits for that. */
export function inBackground(work: (signal: AbortSignal) => Promise<void>): () => Promise<void> {
  const ending = new AbortController()
  const done = work(ending.signal)
  return () => {
    ending.abort()
    return done
  }
}

export async function startWorker(engine: Engine, atEnd: AtEnd): Promise<void> {
  const worker = new Worker(engine)
  await worker.start()
  atEnd(() => worker.stop())
}

/** `more` gives the metrics that this process has beside its engine's. */
export function probesOf(engine: Engine, stopping: AbortSignal, more: () => Promise<Registry>[] = () => []): Probes {
  const own = processRegistry()
  return {
    reasonToRestart: () => reasonToRestart(engine),
    reasonToAvoid: async () => (stopping.aborted ? 'It is stopping.' : reasonToAvoid(engine)),
    metrics: async () => exposition(engine.metrics.registry, ...(await Promise.all(more())), own),
  }
}
