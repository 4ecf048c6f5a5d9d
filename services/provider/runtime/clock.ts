export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number
  /** Calls back once, unless the returned function is called first. */
  after(ms: number, callback: () => void): () => void
}

export const SECOND = 1000
export const MINUTE = 60 * SECOND

/** A longer `setTimeout` fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1

export const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, callback) {
    const timer = setTimeout(callback, Math.min(ms, LONGEST_TIMER_MS))
    return () => clearTimeout(timer)
  },
}

/** The time, as Kubernetes' objects hold it. */
export function timestamp(clock: Clock): string {
  return new Date(clock.now()).toISOString()
}

/** Resolves early when aborted, so that a loop has only its own condition to check. */
export function sleep(clock: Clock, ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) return resolve()
    const wake = (): void => {
      cancel()
      signal.removeEventListener('abort', wake)
      resolve()
    }
    const cancel = clock.after(ms, wake)
    signal.addEventListener('abort', wake)
  })
}

export type Backoff = { firstMs: number; longestMs: number }

/** The wait after a number of failures in a row, counted from one. */
export function delayAfter(failures: number, { firstMs, longestMs }: Backoff): number {
  return Math.min(firstMs * 2 ** (failures - 1), longestMs)
}
