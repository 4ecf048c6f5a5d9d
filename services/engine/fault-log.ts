import { messageOf } from './refusal.ts'

/** For work that is tried again and again: a fault is told once, until the work succeeds or fails in another way. */
export class FaultLog {
  readonly #tell: (fault: string) => void
  #last: string | undefined

  constructor(tell: (fault: string) => void) {
    this.#tell = tell
  }

  readonly failed = (error: unknown): void => {
    const fault = messageOf(error)
    if (fault !== this.#last) this.#tell(fault)
    this.#last = fault
  }

  readonly succeeded = (): void => {
    this.#last = undefined
  }

  /** Never rejects. */
  watch(work: Promise<unknown>): Promise<void> {
    return work.then(this.succeeded, this.failed)
  }
}
