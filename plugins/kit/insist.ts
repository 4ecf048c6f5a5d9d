import { setTimeout as sleep } from 'node:timers/promises'
import type { Patience } from './poll.ts'

/** Tries until it succeeds, and at least once. Unlike `poll`, it gives up with the last attempt's own error. */
export async function insist<Result>(
  { everyMs, withinMs, signal }: Patience,
  attempt: () => Promise<Result>,
): Promise<Result> {
  for (const deadline = Date.now() + withinMs; ; await sleep(everyMs, undefined, { signal })) {
    try {
      return await attempt()
    } catch (error) {
      if (Date.now() >= deadline) throw error
    }
  }
}
