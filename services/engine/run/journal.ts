import type { Level, Logger } from 'pino'
import {
  type EventRecord,
  type ExecutionRecord,
  events,
  instances,
  type Sql,
  StoreFullError,
  stages,
  type TaskRecord,
} from '../../store/index.ts'
import type { LiveInstance } from '../deployment.ts'
import type { Engine } from '../engine.ts'
import type { Lease } from '../leases.ts'
import { messageOf, Refusal } from '../refusal.ts'
import { backoffMs } from '../retry.ts'

export type NewEvent = { type: string; level?: string; message: string }

type Origin = Pick<EventRecord, 'nodeId' | 'instanceId' | 'targetId' | 'operation'>

const OF_THE_WORKFLOW: Origin = { nodeId: null, instanceId: null, targetId: null, operation: null }

/** The process's log tells how each execution went. Its steps, and what they print, are there only for debugging. */
function logLevelOf({ type, level }: NewEvent): Level {
  if (type === 'log') return 'debug'
  if (level === 'error' || level === 'warning' || type === 'task_rescheduled') return 'warn'
  return type.startsWith('workflow_') ? 'info' : 'debug'
}

type Batch = { tasks: Map<number, TaskRecord>; instances: Set<LiveInstance>; events: EventRecord[] }

const emptyBatch = (): Batch => ({ tasks: new Map(), instances: new Set(), events: [] })

/**
 * All that an execution writes. Changes gather until they are committed together, and in order: so steps that are ready
 * together share one commit, and a step's end shares one with the start of the next.
 */
export class Journal {
  /** The process's own, with the execution's id on each line. */
  readonly log: Logger
  readonly #engine: Engine
  readonly #execution: ExecutionRecord
  readonly #lease: Lease
  readonly #giveUp: AbortSignal
  #sequence: number
  #batch = emptyBatch()
  /** The commit that will take the current batch, if one is planned. */
  #planned: Promise<void> | undefined
  #last: Promise<unknown> = Promise.resolve()

  /** A commit that fails is repeated until `giveUp` aborts. */
  constructor(
    engine: Engine,
    execution: ExecutionRecord,
    lease: Lease,
    state: { eventCount: number; giveUp: AbortSignal },
  ) {
    const { id, deploymentId, workflow, tenant } = execution
    this.log = engine.log.child({ execution: id, workflow, deployment: deploymentId, tenant })
    this.#engine = engine
    this.#execution = execution
    this.#lease = lease
    this.#giveUp = state.giveUp
    this.#sequence = state.eventCount
  }

  task(record: TaskRecord): void {
    this.#batch.tasks.set(record.position, record)
    void this.#plan()
  }

  instance(instance: LiveInstance): void {
    if (!this.#batch.instances.has(instance)) instance.version++
    this.#batch.instances.add(instance)
    void this.#plan()
  }

  event(event: NewEvent, { nodeId, instanceId, targetId, operation } = OF_THE_WORKFLOW): void {
    const { type, level = 'info', message } = event
    this.log[logLevelOf(event)]({ event: type, instance: instanceId ?? undefined }, message)
    const [sequence, at] = [this.#sequence++, this.#engine.clock.now()]
    this.#batch.events.push({ sequence, at, type, level, message, nodeId, instanceId, targetId, operation })
    void this.#plan()
  }

  /** Resolves once all that was noted so far is on disk. */
  flush(): Promise<void> {
    return this.#plan()
  }

  /** Commits `work` with all that was noted so far. It may run twice, if the store's reply is lost. */
  commit(work: (tx: Sql) => Promise<void>): Promise<void> {
    return this.#enqueue(() => this.#write(work))
  }

  #plan(): Promise<void> {
    this.#planned ??= this.#enqueue(async () => {
      await this.#engine.clock.sleep(0)
      this.#planned = undefined
      await this.#write()
    })
    return this.#planned
  }

  /** After one commit has failed for good, no later one is made: it would leave a gap. */
  #enqueue(write: () => Promise<void>): Promise<void> {
    const written = this.#last.then(write)
    // Whoever needs the commit awaits it, and hears of its failure then.
    written.catch(() => {})
    this.#last = written
    return written
  }

  async #write(work?: (tx: Sql) => Promise<void>): Promise<void> {
    const { id, deployment } = this.#execution
    const batch = this.#batch
    this.#batch = emptyBatch()
    if (!work && batch.tasks.size + batch.instances.size + batch.events.length === 0) return
    // Copied, because the instances go on changing while this is written.
    const changed = [...batch.instances].map((instance) => ({ ...instance }))
    await this.#persistently(async (tx) => {
      await stages.saveTasks(tx, id, [...batch.tasks.values()])
      await instances.save(tx, deployment, changed)
      await events.append(tx, id, batch.events)
      await work?.(tx)
    })
    this.#engine.queue.publish(`events:${id}`)
  }

  /** Outlasts a restart of the database or a full disk, so that the result of a step that did run is not forgotten. */
  async #persistently(work: (tx: Sql) => Promise<void>): Promise<void> {
    const { clock, random, queue } = this.#engine
    for (let failures = 1; ; failures++) {
      try {
        return await this.#lease.write(work)
      } catch (error) {
        if (error instanceof Refusal || this.#lease.lost.aborted || this.#giveUp.aborted) throw error
        const trouble =
          error instanceof StoreFullError ? error.message : `The store cannot be written: ${messageOf(error)}`
        this.log.error(trouble)
        queue.publish(`trouble:${this.#execution.id}`, trouble)
        await clock.sleep(backoffMs(failures, random), this.#giveUp)
      }
    }
  }
}
