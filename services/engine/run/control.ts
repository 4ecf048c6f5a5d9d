import { setMaxListeners } from 'node:events'
import { type ExecutionStatus, executions } from '../../store/index.ts'
import type { Engine } from '../engine.ts'
import { changes } from '../queue/changes.ts'

/** How a worker winds down: first it starts nothing new, and later it interrupts what still runs. */
export type Leaving = { halt: AbortSignal; abort: AbortSignal }

/** Turns cancellation, a lost lease and the worker's leaving into the signals of one execution. */
export class Control {
  /** Start nothing new. */
  readonly halt: AbortSignal
  /** Interrupt what runs. */
  readonly abort: AbortSignal
  /** A person has cancelled it. */
  readonly cancelled: AbortSignal
  /** Resolves when the execution is to end without waiting for what runs. */
  readonly forced: Promise<void>
  readonly #cancel = new AbortController()
  readonly #kill = new AbortController()
  readonly #done = new AbortController()
  #force = (): void => {}

  constructor(leaving: Leaving, leaseLost: AbortSignal) {
    this.cancelled = this.#cancel.signal
    this.halt = AbortSignal.any([leaving.halt, leaseLost, this.#cancel.signal])
    this.abort = AbortSignal.any([leaving.abort, leaseLost, this.#kill.signal])
    setMaxListeners(0, this.halt, this.abort)
    this.forced = new Promise((resolve) => {
      this.#force = resolve
    })
  }

  obey(status: ExecutionStatus): void {
    if (executions.isOneOf(executions.CANCELLING, status)) this.#cancel.abort()
    if (status === 'kill_cancelling') this.#kill.abort(new Error('The execution was killed.'))
    if (status === 'force_cancelling') this.#force()
  }

  /** Follows the execution's status until `close`. */
  async watch(engine: Engine, id: string): Promise<void> {
    for await (const _ of changes(engine, `control:${id}`, this.#done.signal)) {
      // If the store is away, the journal says so.
      const execution = await executions.find(engine.store.sql, id).catch(() => undefined)
      if (execution) this.obey(execution.status)
    }
  }

  close(): void {
    this.#done.abort()
  }
}
