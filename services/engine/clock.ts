import { setImmediate, setTimeout } from 'node:timers/promises'

export interface Clock {
  now(): number
  /** Resolves after that long, or as soon as the signal aborts. With 0, it lets whatever is ready run first. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>
}

export const systemClock: Clock = {
  now: Date.now,
  sleep: (ms, signal) => (ms > 0 ? setTimeout(ms, undefined, { signal }).catch(() => {}) : setImmediate()),
}
