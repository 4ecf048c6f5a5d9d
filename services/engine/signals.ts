import { addAbortListener, setMaxListeners } from 'node:events'

/**
 * Also aborts when one of its causes does, until it is detached. On Node 20, `AbortSignal.any` leaves a trace on its
 * causes for as long as they live, and so does every signal that is made from its result.
 */
export class LinkedController extends AbortController {
  readonly #links: Disposable[]

  constructor(...causes: AbortSignal[]) {
    super()
    setMaxListeners(0, this.signal, ...causes)
    const aborted = causes.find((cause) => cause.aborted)
    this.#links = aborted ? [] : causes.map((cause) => addAbortListener(cause, () => this.abort(cause.reason)))
    if (aborted) this.abort(aborted.reason)
  }

  override abort(reason?: unknown): void {
    this.detach()
    super.abort(reason)
  }

  detach(): void {
    for (const link of this.#links) link[Symbol.dispose]()
  }
}

/** Node 20 collects an `AbortSignal.timeout` that was only passed on to `AbortSignal.any`, unless it has a listener. */
export function timeoutSignal(ms: number): AbortSignal {
  const signal = AbortSignal.timeout(ms)
  signal.addEventListener('abort', () => {})
  return signal
}
