import { type ExecutionStatus, executions } from '../../store/index.ts'
import type { Engine } from '../engine.ts'
import type { Ending } from '../executions.ts'
import { changes } from '../queue/changes.ts'
import { LinkedController } from '../signals.ts'

/** How a worker winds down: first it starts nothing new, and later it interrupts what still runs. */
export type Leaving = { halt: AbortSignal; abort: AbortSignal }

/** Turns cancellation, a lost lease and the worker's leaving into the signals of one execution. */
export class Control {
  readonly #halt: LinkedController
  readonly #abort: LinkedController
  readonly #cancel = new AbortController()
  readonly #done = new AbortController()
  #force = (): void => {}
  readonly #forced = new Promise<Ending>((resolve) => (this.#force = () => resolve({ status: 'cancelled' })))
  #workflow: Promise<unknown> = Promise.resolve()

  constructor(leaving: Leaving, leaseLost: AbortSignal) {
    this.#halt = new LinkedController(leaving.halt, leaseLost, this.cancelled)
    this.#abort = new LinkedController(leaving.abort, leaseLost)
  }

  /** Start nothing new. */
  get halt(): AbortSignal {
    return this.#halt.signal
  }

  /** Interrupt what runs. */
  get abort(): AbortSignal {
    return this.#abort.signal
  }

  /** A person has cancelled it. */
  get cancelled(): AbortSignal {
    return this.#cancel.signal
  }

  obey(status: ExecutionStatus): void {
    if (executions.isOneOf(executions.CANCELLING, status)) this.#cancel.abort()
    if (status === 'kill_cancelling') this.#abort.abort(new Error('The execution was killed.'))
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

  /** How the workflow ends, unless the execution is told to end without waiting for it. */
  endingOf(workflow: Promise<Ending | undefined>): Promise<Ending | undefined> {
    this.#workflow = workflow.catch(() => {})
    return Promise.race([workflow, this.#forced])
  }

  close(): void {
    this.#done.abort()
    // What was not waited for must still hear that the worker is leaving.
    void this.#workflow.then(() => {
      this.#halt.detach()
      this.#abort.detach()
    })
  }
}
