import { z } from 'zod'
import { CodedError, withoutUserData } from '../../kit/refusals.ts'
import type { FailureKind, Shortage } from '../../sdk/index.ts'

/** What Azure said. An operation that failed after it was accepted has no `status`. */
type Refusal = { status?: number; code: string; message: string; retryAfterMs?: number }

const Fault = z.object({ code: z.string().catch(''), message: z.string().catch('') })
const FaultBody = z.object({ error: Fault.extend({ details: z.array(Fault).catch([]) }) })

const GONE = /^(Resource|ResourceGroup|ParentResource)?NotFound$/
const BUSY = /^(AnotherOperationInProgress|RetryableError.*|ReferencedResourceNotProvisioned|Canceled.*)$/
const DENIED = /Authoriz|Authentic|Subscription|^ScopeLocked$|DisallowedBy|^LocationIsOfferRestricted$/
const SOLD_OUT = /Allocation(Failed|Request)$|^SkuNotAvailable$|^SubnetIsFull$/
const OVER_QUOTA = /Quota|Limit(Reached|Exceeded)/
const IN_USE = /InUse|CannotBeDeleted|ReservedForAnotherVm|Being(Deleted|Detached)/
const WRONG = /^(Invalid.*|BadRequest|OperationNotAllowed|PropertyChangeNotAllowed|.*NotFound)$/

const ADVICE: Record<string, string> = {
  AuthorizationFailed: 'deploy/azure/role.json lists what Slipway needs.',
  MissingSubscriptionRegistration: 'Register it with `az provider register --namespace NAME`.',
}

/** It keeps neither the request nor the SDK's error, which hold the token and the user data. */
export class AzureError extends CodedError {
  readonly status: number | undefined
  /** Another change holds the resource, or has overtaken this one. */
  readonly isBusy: boolean

  /** `doing` completes "Azure failed to …". */
  constructor(doing: string, refusal: Refusal) {
    const { code, status, retryAfterMs } = refusal
    const kind = kindOf(refusal)
    const message = [
      `Azure failed to ${doing} (${code || `HTTP ${status}`}).`,
      withoutUserData(refusal.message),
      ADVICE[code],
    ]
    super(code, kind, message.filter(Boolean).join(' '), {
      retryAfterMs,
      shortage: kind === 'capacity' ? shortageOf(refusal) : undefined,
    })
    this.status = status
    this.isBusy = isBusy(refusal)
  }
}

export function faultIn(body: unknown): Pick<Refusal, 'code' | 'message'> {
  const error = FaultBody.safeParse(body).data?.error
  if (!error) return { code: '', message: '' }
  return { code: error.code, message: [error, ...error.details].map(({ message }) => message).join(' ') }
}

/** Only these codes mean that a resource is gone. A 404 can also be for the subscription, or from a proxy. */
export function ifGone(error: unknown): undefined {
  if (error instanceof AzureError && error.status === 404 && GONE.test(error.code)) return undefined
  throw error
}

/** Someone else has changed or made the resource since it was read. */
export function isStale(error: unknown): boolean {
  return error instanceof AzureError && error.status === 412
}

function isBusy({ code, message }: Refusal): boolean {
  return BUSY.test(code) || (code === 'Conflict' && /concurrent request/i.test(message))
}

function kindOf(refusal: Refusal): FailureKind {
  const { status, code, message } = refusal
  // The compute service throttles under the code that it also has for quotas.
  if (status === 429 || isBusy(refusal)) return 'transient'
  if (SOLD_OUT.test(code) || OVER_QUOTA.test(code)) return 'capacity'
  if (code === 'OperationNotAllowed' && /quota/i.test(message)) return 'capacity'
  if (status === 401 || status === 403 || DENIED.test(code)) return 'denied'
  return isWrong(refusal) ? 'invalid' : 'transient'
}

function isWrong({ status, code }: Refusal): boolean {
  if (code === '' || IN_USE.test(code)) return false
  return status === 400 || status === 404 || WRONG.test(code)
}

function shortageOf({ code, message }: Refusal): Shortage | undefined {
  if (SOLD_OUT.test(code)) return code === 'AllocationFailed' ? 'type' : undefined
  if (/LowPriorityCores/i.test(message)) return 'spot'
  // Each family of sizes has a quota of its own, so a larger size of another may still be had.
  return /Family Cores/i.test(message) ? 'type' : 'quota'
}
