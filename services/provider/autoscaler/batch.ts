import { SECOND } from '../runtime/clock.ts'

/** A lone pod waits only this long for company. */
const SHORTEST_QUIET_MS = 100
/** The more pods have come, the likelier a pause is only the scheduler catching its breath. */
const QUIET_MS_PER_POD = 5
const LONGEST_QUIET_MS = 400
const LONGEST_BATCH_MS = 5 * SECOND

/** Gathers pods that arrive together, since small slices of a burst pack badly. */
export class Batch {
  readonly #first: number
  #last: number
  #pods = 0

  constructor(now: number) {
    this.#first = now
    this.#last = now
  }

  add(now: number): void {
    this.#last = now
    this.#pods += 1
  }

  get endsAt(): number {
    const quietMs = Math.min(SHORTEST_QUIET_MS + (this.#pods - 1) * QUIET_MS_PER_POD, LONGEST_QUIET_MS)
    return Math.min(this.#last + quietMs, this.#first + LONGEST_BATCH_MS)
  }
}
