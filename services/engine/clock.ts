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

/** Acts after that long, unless the function that it returns is called first. */
export function alarm(clock: Clock, ms: number, act: () => void): () => void {
  const cleared = new AbortController()
  void clock.sleep(ms, cleared.signal).then(() => cleared.signal.aborted || act())
  return () => cleared.abort()
}

/** Undefined when the work takes longer than that. It goes on. */
export function waitAtMost<Result>(clock: Clock, ms: number, work: Promise<Result>): Promise<Result | undefined> {
  return new Promise((resolve, reject) => {
    const clear = alarm(clock, ms, () => resolve(undefined))
    work.finally(clear).then(resolve, reject)
  })
}
