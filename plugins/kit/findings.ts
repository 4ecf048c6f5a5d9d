import { type FailureKind, PluginError } from '../sdk/index.ts'

/** The gravest of them is the kind of the whole. */
const KINDS: FailureKind[] = ['denied', 'invalid', 'capacity', 'transient']

/** Gathers all that a check finds wrong. By default a passing fault is no finding, and ends the check. */
export class Findings {
  readonly #found = new Map<string, FailureKind>()
  readonly #notesPassingFaults: boolean
  #retryAfterMs: number | undefined

  /** With `notesPassingFaults`, one service that is out of reach hides nothing that the others tell. */
  constructor({ notesPassingFaults = false } = {}) {
    this.#notesPassingFaults = notesPassingFaults
  }

  add(kind: FailureKind, message: string): void {
    this.#found.set(message, kind)
  }

  /** Undefined if the work fails. */
  async attempt<Result>(work: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await work()
    } catch (error) {
      if (!(error instanceof PluginError)) throw error
      if (error.kind === 'transient' && !this.#notesPassingFaults) throw error
      this.#retryAfterMs ??= error.retryAfterMs
      this.add(error.kind, error.message)
      return undefined
    }
  }

  throwIfAny(): void {
    const kind = KINDS.find((kind) => [...this.#found.values()].includes(kind))
    if (kind)
      throw new PluginError(kind, [...this.#found.keys()].sort().join('\n'), { retryAfterMs: this.#retryAfterMs })
  }
}
