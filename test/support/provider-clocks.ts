import { setTimeout as sleep, setImmediate as turn } from 'node:timers/promises'
import type { Clock } from '../../services/provider/runtime/clock.ts'

/** A provider's clock that moves only when it is told to. */
export class ManualClock implements Clock {
  readonly #timers = new Set<{ at: number; callback: () => void }>()
  #now = Date.now()

  now() {
    return this.#now
  }

  after(ms: number, callback: () => void) {
    const timer = { at: this.#now + ms, callback }
    this.#timers.add(timer)
    return () => void this.#timers.delete(timer)
  }

  get timers() {
    return this.#timers.size
  }

  /** Moves on through each timer in turn, and lets what it starts run. */
  async advance(ms: number) {
    const end = this.#now + ms
    for (;;) {
      await turn()
      const [next] = [...this.#timers].filter(({ at }) => at <= end).sort((a, b) => a.at - b.at)
      if (!next) break
      this.#now = Math.max(this.#now, next.at)
      this.#timers.delete(next)
      next.callback()
    }
    this.#now = end
  }
}

/** The real time, but for leaps forward. */
export class LeapingClock implements Clock {
  readonly #timers = new Set<{ at: number; arm: () => void }>()
  #lead = 0

  now() {
    return Date.now() + this.#lead
  }

  after(ms: number, callback: () => void) {
    let handle: NodeJS.Timeout | undefined
    const cancel = () => {
      clearTimeout(handle)
      this.#timers.delete(timer)
    }
    const timer = {
      at: this.now() + ms,
      arm: () => {
        clearTimeout(handle)
        handle = setTimeout(() => (cancel(), callback()), Math.max(0, timer.at - this.now()))
      },
    }
    this.#timers.add(timer)
    timer.arm()
    return cancel
  }

  /** Leaps in ten steps, with a moment after each for the work that it starts. */
  async pass(ms: number) {
    for (let step = 0; step < 10; step++) {
      this.leap(ms / 10)
      await sleep(100)
    }
  }

  leap(ms: number) {
    this.#lead += ms
    for (const timer of this.#timers) timer.arm()
  }
}
