import { setImmediate, setTimeout } from 'node:timers/promises'

export interface Clock {
  now(): number
  /** Resolves after that long, or as soon as the signal aborts. With 0, it lets whatever is ready run first. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>
}

/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1

export const systemClock: Clock = {
  now: Date.now,
  async sleep(ms, signal) {
    if (!(ms > 0)) return setImmediate()
    for (let left = ms; left > 0 && !signal?.aborted; left -= LONGEST_TIMER_MS)
      await setTimeout(Math.min(left, LONGEST_TIMER_MS), undefined, { signal }).catch(() => {})
  },
}
