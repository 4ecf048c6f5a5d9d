/** Lets so many pieces of work run at once, in the order in which they came. */
export class Slots {
  #free: number
  // A queue of two stacks, since `shift` is slow on a long array.
  #arriving: (() => void)[] = []
  #leaving: (() => void)[] = []

  constructor(count: number) {
    this.#free = count
  }

  get free(): number {
    return this.#free
  }

  async run<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.#free > 0) this.#free--
    else await new Promise<void>((resolve) => this.#arriving.push(resolve))
    try {
      return await work()
    } finally {
      this.#handOn()
    }
  }

  /** For one that runs, and only waits: another may start meanwhile. It goes on without waiting for a turn. */
  async aside<Result>(wait: () => Promise<Result>): Promise<Result> {
    this.#handOn()
    try {
      return await wait()
    } finally {
      this.#free--
    }
  }

  #handOn(): void {
    if (this.#leaving.length === 0) [this.#leaving, this.#arriving] = [this.#arriving.reverse(), []]
    const waiter = this.#free >= 0 ? this.#leaving.pop() : undefined
    if (waiter) waiter()
    else this.#free++
  }
}
