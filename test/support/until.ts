import { setTimeout as sleep } from 'node:timers/promises'

/** Asks until the answer is truthy, and returns it. The deadline only keeps a broken test from hanging. */
export async function until<T>(ask: () => T | Promise<T>, { deadlineMs = 120_000, everyMs = 25 } = {}): Promise<T> {
  const deadline = Date.now() + deadlineMs
  for (;;) {
    try {
      const answer = await ask()
      if (answer) return answer
      throw new Error(`Never true: ${ask.toString()}`)
    } catch (error) {
      if (Date.now() > deadline) throw error
      await sleep(everyMs)
    }
  }
}
