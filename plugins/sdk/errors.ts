/**
 * Why a plugin's call failed, which decides what the engine does next:
 * - `transient`: try the same call again. Its outcome is unknown.
 * - `capacity`: another machine type, zone or cloud may work.
 * - `denied`: the credential or the host does not allow it.
 * - `invalid`: the request is wrong, and repeating it cannot help.
 */
export type FailureKind = 'transient' | 'capacity' | 'denied' | 'invalid'

/**
 * What a cloud is out of, when that is more than one type in one zone. The autoscaler passes over all of it at once.
 * A `quota` rules out the machines that are as large or larger.
 */
export type Shortage = 'type' | 'zone' | 'spot' | 'quota'

export type Failure = { kind: FailureKind; message: string; shortage?: Shortage }

type Details = ErrorOptions & { retryAfterMs?: number; shortage?: Shortage }

/** A failure that a plugin has classified. Anything else that a plugin throws counts as `transient`. */
export class PluginError extends Error {
  override readonly name = 'PluginError'
  readonly kind: FailureKind
  /** The least time that the cloud asked us to wait. */
  readonly retryAfterMs: number | undefined
  readonly shortage: Shortage | undefined

  constructor(kind: FailureKind, message: string, options: Details = {}) {
    super(message, options)
    this.kind = kind
    this.retryAfterMs = options.retryAfterMs
    this.shortage = options.shortage
  }
}
