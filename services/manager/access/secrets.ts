import { Refusal } from '../../engine/refusal.ts'
import { maySee, secrets } from '../../store/index.ts'
import type { Call } from '../http/route.ts'
import { forbidden, hasRole, reachOf } from './guard.ts'

async function lookUp({ engine, caller }: Call, keys: string[]): Promise<{ missing: string[]; barred: string[] }> {
  const result = { missing: new Array<string>(), barred: new Array<string>() }
  for (const key of new Set(keys)) {
    const record = await secrets.find(engine.store.sql, caller.tenant, key)
    if (!record) result.missing.push(key)
    else if (!maySee(reachOf(caller), record)) result.barred.push(key)
  }
  return result
}

/** Those that do not exist, or are private to another user. */
export async function lackingSecrets(call: Call, keys: string[]): Promise<string[]> {
  const { missing, barred } = await lookUp(call, keys)
  return [...missing, ...barred].sort()
}

/** Names at once every secret that a new deployment would lack. */
export async function refuseMissingSecrets(call: Call, keys: string[]): Promise<void> {
  const lacking = await lackingSecrets(call, keys)
  if (lacking.length === 0) return
  const remedy = 'Create each with `slipway secrets create NAME -f FILE`, or all with `slipway secrets import FILE`.'
  throw new Refusal('unknown_deployment_secret_error', `These secrets are missing: ${lacking.join(', ')}. ${remedy}`, {
    secrets: lacking,
  })
}

/** `keysInUse` is asked only of a caller from whom a secret could be private. */
export async function refuseOthersSecrets(call: Call, keysInUse: () => Promise<string[]>): Promise<void> {
  if (hasRole(call.caller, 'admin')) return
  const { barred } = await lookUp(call, await keysInUse())
  if (barred.length > 0)
    throw forbidden(`This would use secrets that are private to another user: ${barred.join(', ')}.`)
}
