/**
 * Why a plugin's call failed, which decides what the engine does next:
 * - `transient`: try the same call again. Its outcome is unknown.
 * - `capacity`: another machine type, zone or cloud may work.
 * - `denied`: the credential or the host does not allow it.
 * - `invalid`: the request is wrong, and repeating it cannot help.
 */
export type FailureKind = 'transient' | 'capacity' | 'denied' | 'invalid'

export type Failure = { kind: FailureKind; message: string }

/** A failure that a plugin has classified. Anything else that a plugin throws counts as `transient`. */
export class PluginError extends Error {
  override readonly name = 'PluginError'
  readonly kind: FailureKind
  /** The least time that the cloud asked us to wait. */
  readonly retryAfterMs: number | undefined

  constructor(kind: FailureKind, message: string, options: ErrorOptions & { retryAfterMs?: number } = {}) {
    super(message, options)
    this.kind = kind
    this.retryAfterMs = options.retryAfterMs
  }
}
