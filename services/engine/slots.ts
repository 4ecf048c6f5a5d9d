/** Lets so many pieces of work run at once, in the order in which they came. */
export class Slots {
  #free: number
  #waiting: (() => void)[] = []
  #next = 0

  constructor(count: number) {
    this.#free = count
  }

  get free(): number {
    return this.#free
  }

  async run<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.#free > 0) this.#free--
    else await new Promise<void>((resolve) => this.#waiting.push(resolve))
    try {
      return await work()
    } finally {
      this.#handOn()
    }
  }

  #handOn(): void {
    const waiter = this.#waiting[this.#next++]
    if (waiter) return waiter()
    this.#waiting = []
    this.#next = 0
    this.#free++
  }
}
