import type { compute_v1 } from '@googleapis/compute'
import { z } from 'zod'
import { CodedError } from '../../kit/refusals.ts'
import { type FailureKind, PluginError, type Shortage } from '../../sdk/index.ts'

/** What Google said, at once or at the end of an operation. `code` is spelt as in operations: RESOURCE_NOT_READY. */
type Refusal = { status: number; code: string; message: string; retryAfterMs?: number }

const Reasons = z.array(z.object({ reason: z.string().optional() })).catch([])
const ErrorBody = z.object({
  error: z.object({ message: z.string(), status: z.string().optional(), errors: Reasons, details: Reasons }),
})

const PASSING = /RATE_(LIMIT_)?EXCEEDED|NOT_READY|IN_USE_BY|^CONDITION_NOT_MET$|^(INTERNAL|BACKEND)_ERROR$/
const SHORT = /QUOTA_EXCEEDED|^LIMIT_EXCEEDED$|(POOL|IP_SPACE)_EXHAUSTED/

const ADVICE: Record<number, string> = {
  401: "Check the key in the cloud's `credentials`, and this computer's clock.",
  403: "Check the cloud's `project`. deploy/gcp/role.json lists what Slipway needs there.",
}

/** It keeps neither the request nor the SDK's error, which hold the token and the user data. */
export class GcpError extends CodedError {
  readonly status: number

  /** `doing` completes "GCP failed to …". */
  constructor(doing: string, refusal: Refusal) {
    const { status, code, retryAfterMs } = refusal
    // A validation error quotes the value that it refuses, which may be the startup script.
    const reason = refusal.message.replace(/#!\/bin\/sh.*/s, '…')
    const kind = kindOf(refusal)
    const message = [`GCP failed to ${doing} (${code}).`, reason, kind === 'denied' && ADVICE[status]]
    super(code, kind, message.filter(Boolean).join(' '), {
      retryAfterMs,
      shortage: kind === 'capacity' ? shortageOf(refusal) : undefined,
    })
    this.status = status
  }
}

/** Undefined when the body is no error of Google's. */
export function faultIn(body: unknown): Pick<Refusal, 'code' | 'message'> | undefined {
  const error = ErrorBody.safeParse(body).data?.error
  if (!error) return undefined
  // Details come in any order, and only one of them has a reason.
  const reason = [...error.errors, ...error.details].find(({ reason }) => reason)?.reason ?? error.status ?? 'unknown'
  return { code: reason.replace(/(?<=[a-z])(?=[A-Z])/g, '_').toUpperCase(), message: error.message }
}

export function refusalIn({ error, httpErrorStatusCode }: compute_v1.Schema$Operation): Refusal | undefined {
  if (!error) return undefined
  const { errors = [] } = error
  const message = errors.map(({ message }) => message).join(' ')
  return { status: httpErrorStatusCode ?? 500, code: errors[0]?.code ?? 'UNKNOWN', message }
}

/** Google has one code for whatever is missing, a project too. Only its words tell whether that is this resource. */
export function ifGone(id: string): (error: unknown) => undefined {
  const quoted = `${id.split('/').slice(-2).join('/')}'`
  return (error) => {
    if (error instanceof GcpError && error.status === 404 && said(error).includes(quoted)) return undefined
    throw error
  }
}

export function isInvalid(error: unknown): boolean {
  return error instanceof PluginError && error.kind === 'invalid'
}

function said({ message, code }: GcpError): string {
  return message.slice(message.indexOf(`(${code})`))
}

function kindOf({ status, code, message }: Refusal): FailureKind {
  // An organisation's policy is refused under the code that a stale fingerprint has.
  if (code === 'CONDITION_NOT_MET' && /constraint/i.test(message)) return 'denied'
  // Throttling and quotas are both a 403.
  if (status === 429 || PASSING.test(code)) return 'transient'
  if (SHORT.test(code)) return 'capacity'
  if (status === 401 || status === 403 || code.endsWith('ACCESS_DENIED')) return 'denied'
  return status === 400 || status === 404 ? 'invalid' : 'transient'
}

function shortageOf({ code, message }: Refusal): Shortage | undefined {
  if (code !== 'QUOTA_EXCEEDED') return undefined
  if (message.includes('PREEMPTIBLE_')) return 'spot'
  // A series or a GPU has a quota of its own, so a larger type of another may still be had.
  return /_CPUS|GPUS/.test(message) ? 'type' : 'quota'
}
