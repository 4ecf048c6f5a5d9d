// Simulated time and chance. Nothing in a simulation waits for anything else, so one seed always tells the same story.
import { setImmediate } from 'node:timers/promises'

export class Dice {
  #state: number

  constructor(seed: number) {
    this.#state = seed
  }

  /** Mulberry32. */
  random = () => {
    this.#state = (this.#state + 0x6d2b79f5) | 0
    let mixed = Math.imul(this.#state ^ (this.#state >>> 15), 1 | this.#state)
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32
  }

  chance = (probability: number) => this.random() < probability
  between = (least: number, most: number) => least + Math.floor(this.random() * (most - least + 1))
  pick = <T>(items: T[]) => items[this.between(0, items.length - 1)]
}

type Timer = { at: number; fire: () => void }

export class Time {
  #now = Date.UTC(2030, 0)
  /** The next to fire is last. */
  readonly #timers: Timer[] = []

  now = () => this.#now

  after(ms: number, fire: () => void) {
    const at = this.#now + ms
    this.#timers.splice(this.#timers.findLastIndex((timer) => timer.at > at) + 1, 0, { at, fire })
  }

  sleep = (ms: number, signal?: AbortSignal) =>
    new Promise<void>((resolve) => {
      if (signal?.aborted) return resolve()
      const wake = () => {
        signal?.removeEventListener('abort', wake)
        resolve()
      }
      signal?.addEventListener('abort', wake)
      this.after(ms, wake)
    })

  /** Lets time pass until the story ends. */
  async run<T>(story: Promise<T>, limitMs: number): Promise<T> {
    const limit = this.#now + limitMs
    let isOver = false
    const end = () => {
      isOver = true
    }
    story.then(end, end)
    for (await setImmediate(); !isOver; await setImmediate()) {
      const timer = this.#timers.pop()
      if (!timer || timer.at > limit) throw new Error('The story never ends.')
      this.#now = timer.at
      timer.fire()
    }
    return story
  }
}
