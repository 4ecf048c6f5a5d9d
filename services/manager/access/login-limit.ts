import type { Clock } from '../../engine/clock.ts'
import { Refusal } from '../../engine/refusal.ts'

const WINDOW_MS = 60_000
const MOST_FOR_ONE_NAME = 10
const MOST_FOR_ONE_ADDRESS = 50

/** Limits guesses at passwords. It counts by address, so that nobody can lock a user out from elsewhere. */
export class LoginLimit {
  readonly #clock: Clock
  /** Oldest first. */
  readonly #windows = new Map<string, { endsAt: number; failures: number }>()

  constructor(clock: Clock) {
    this.#clock = clock
  }

  /** Refuses the right password too: any other answer would let the guessing go on. */
  refuseIfSpent(address: string, username: string): void {
    const now = this.#clock.now()
    for (const [key, { endsAt }] of this.#windows) {
      if (endsAt > now) break
      this.#windows.delete(key)
    }
    this.#refuseAt(MOST_FOR_ONE_NAME, `${address} ${username}`, now)
    this.#refuseAt(MOST_FOR_ONE_ADDRESS, address, now)
  }

  /** An attempt counts as failed until the function returned is called, so that a burst cannot outrun the limit. */
  attempt(address: string, username: string): () => void {
    this.refuseIfSpent(address, username)
    const windows = [address, `${address} ${username}`].map((key) => {
      const window = this.#windows.get(key) ?? { endsAt: this.#clock.now() + WINDOW_MS, failures: 0 }
      this.#windows.set(key, window)
      window.failures++
      return window
    })
    return () => {
      for (const window of windows) window.failures--
    }
  }

  #refuseAt(most: number, key: string, now: number): void {
    const window = this.#windows.get(key)
    if (!window || window.failures < most) return
    const seconds = Math.ceil((window.endsAt - now) / 1000)
    const message = `Too many logins have failed. Try again in ${seconds} s, or use a token.`
    throw new Refusal('too_many_requests_error', message, { retry_after: seconds })
  }
}
