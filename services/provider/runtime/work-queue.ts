import type { Logger } from 'pino'
import type { Tally } from '../../client/monitoring.ts'
import { type Backoff, type Clock, delayAfter, SECOND } from './clock.ts'
import { messageOf, Outdated } from './errors.ts'
import { aborted } from './scope.ts'

/** `settled` also covers waiting for something that a watch will report. `wait` is for what only time changes. */
export type Outcome = { kind: 'settled' } | { kind: 'wait'; ms: number }

export const SETTLED: Outcome = { kind: 'settled' }

export function wait(ms: number): Outcome {
  return { kind: 'wait', ms }
}

/** Moves one thing towards what is wanted, from its present state alone. A throw means: again, after a back-off. */
type Reconcile = (key: string) => Promise<Outcome>

export type QueueOptions = { reconcile: Reconcile; concurrency: number; clock: Clock; log: Logger }

const RETRY: Backoff = { firstMs: 100, longestMs: 30 * SECOND }

/** Reconciles keys in the order of their arrival. A key never runs twice at once, and one added meanwhile runs again. */
export class WorkQueue {
  readonly #options: QueueOptions
  readonly #due = new Set<string>()
  readonly #running = new Map<string, Promise<void>>()
  readonly #timers = new Map<string, { at: number; cancel: () => void }>()
  readonly #failures = new Map<string, number>()
  readonly #totals = { reconciles: 0, errors: 0, seconds: 0 }
  #state: 'new' | 'running' | 'stopped' = 'new'

  constructor(options: QueueOptions) {
    this.#options = options
  }

  get tally(): Tally {
    return { ...this.#totals, waiting: this.#due.size, failing: this.#failures.size }
  }

  add(key: string): void {
    if (this.#due.has(key)) return
    this.#due.add(key)
    // The caller may be halfway through a batch of changes, which no reconcile should see half applied.
    queueMicrotask(() => this.#dispatch())
  }

  /** Of several times asked for one key, the earliest holds. */
  addAfter(key: string, ms: number): void {
    const { clock } = this.#options
    const at = clock.now() + ms
    const timer = this.#timers.get(key)
    if (this.#state === 'stopped' || (timer && timer.at <= at)) return
    timer?.cancel()
    const cancel = clock.after(ms, () => {
      this.#timers.delete(key)
      this.add(key)
    })
    this.#timers.set(key, { at, cancel })
  }

  /** Resolves once aborted, when no reconcile is left running. */
  async run(signal: AbortSignal): Promise<void> {
    this.#state = 'running'
    if (!signal.aborted) this.#dispatch()
    await aborted(signal)
    this.#state = 'stopped'
    for (const timer of this.#timers.values()) timer.cancel()
    await Promise.all(this.#running.values())
  }

  #dispatch(): void {
    for (const key of this.#due) {
      if (this.#state !== 'running' || this.#running.size >= this.#options.concurrency) return
      if (this.#running.has(key)) continue
      this.#due.delete(key)
      const done = this.#process(key).finally(() => {
        this.#running.delete(key)
        this.#dispatch()
      })
      this.#running.set(key, done)
    }
  }

  async #process(key: string): Promise<void> {
    const { clock, log } = this.#options
    const startedAt = clock.now()
    try {
      const outcome = await this.#options.reconcile(key)
      this.#failures.delete(key)
      if (outcome.kind === 'wait') this.addAfter(key, outcome.ms)
    } catch (error) {
      if (this.#state === 'stopped') return
      const failures = (this.#failures.get(key) ?? 0) + 1
      this.#failures.set(key, failures)
      const retryInMs = delayAfter(failures, RETRY)
      const isOutdated = error instanceof Outdated
      if (!isOutdated) this.#totals.errors++
      log[isOutdated ? 'debug' : 'warn']({ key, retryInMs }, messageOf(error))
      this.addAfter(key, retryInMs)
    } finally {
      this.#totals.reconciles++
      this.#totals.seconds += Math.max(clock.now() - startedAt, 0) / SECOND
    }
  }
}
