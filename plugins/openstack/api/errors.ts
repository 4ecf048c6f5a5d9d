import { z } from 'zod'
import { jsonIn, type Reply, retryAfterMsIn } from '../../kit/http.ts'
import { withoutUserData } from '../../kit/refusals.ts'
import { type FailureKind, PluginError } from '../../sdk/index.ts'

/** Octavia's way, Glance's, and that of the others, who each have their own names for the one key. */
const Fault = z.union([
  z.object({ faultstring: z.string() }).transform(({ faultstring }) => faultstring),
  z.object({ title: z.string(), message: z.string() }).transform(({ message }) => message.replace(/<br.*/s, '')),
  z.record(z.string(), z.object({ message: z.string() })).transform((faults) => Object.values(faults)[0]?.message),
])

const OVER_QUOTA = /quota|maximum number of .* exceeded|LimitExceeded/i
const EXHAUSTED =
  /no more IP|unable to find any IP|routes exceeds the maximum|no tenant network|number of disk devices/i
/** Nova and Cinder say with a 400 that a disk is busy. */
const BUSY = /status must be|already attached/i

/** It keeps neither the request nor the reply, which hold the token and the user data. */
export class OpenStackError extends PluginError {
  readonly status: number
  /** What the service said. Undefined when something else answered, such as a proxy. */
  readonly reason: string | undefined

  /** `doing` completes "Nova failed to …". `secret` is the one that the request carried. */
  constructor(service: string, doing: string, reply: Reply, secret: string) {
    const { status, headers } = reply
    const said = Fault.safeParse(jsonIn(reply.text)).data
    const reason = said && withoutUserData(said.replaceAll(secret, '…'))
    super(kindOf(status, reason), `${service} failed to ${doing} (HTTP ${status}). ${reason ?? ''}`.trim(), {
      retryAfterMs: retryAfterMsIn(headers['retry-after']),
      shortage: OVER_QUOTA.test(reason ?? '') ? 'quota' : undefined,
    })
    this.status = status
    this.reason = reason
  }
}

/** A 404 can also come from a proxy, or for a wrong path. Only one that names the thing says that it is gone. */
export function ifGone(id: string): (error: unknown) => undefined {
  return (error) => {
    if (hasStatus(error, 404) && error.reason?.includes(id)) return undefined
    throw error
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is OpenStackError {
  return error instanceof OpenStackError && statuses.includes(error.status)
}

/** Someone else has made or changed the thing meanwhile. Neutron has the same status for a quota. */
export function isConflict(error: unknown): boolean {
  return hasStatus(error, 409, 412) && error.kind === 'transient'
}

export function ifConflict(error: unknown): void {
  if (!isConflict(error)) throw error
}

function kindOf(status: number, reason: string | undefined): FailureKind {
  if (status === 429) return 'transient'
  if ([400, 403, 409, 413].includes(status) && OVER_QUOTA.test(reason ?? '')) return 'capacity'
  if (EXHAUSTED.test(reason ?? '')) return 'capacity'
  if (status === 401 || status === 403) return 'denied'
  if (reason === undefined || BUSY.test(reason)) return 'transient'
  return [400, 404, 405, 406, 501].includes(status) ? 'invalid' : 'transient'
}
