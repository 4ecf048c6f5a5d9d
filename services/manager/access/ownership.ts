import type { Engine } from '../../engine/engine.ts'
import { found, Refusal } from '../../engine/refusal.ts'
import {
  type BlueprintRecord,
  blueprints,
  type DeploymentRecord,
  deployments,
  listings,
  maySee,
  type Owned,
  type Sql,
  type Visibility,
} from '../../store/index.ts'
import { type Caller, forbidden, hasRole, reachOf } from './guard.ts'

type Asking = { engine: Engine; caller: Caller }
type Ownership = Omit<Owned, 'createdAt'>

/** What the caller may not see is "not found", exactly as what does not exist. */
export function seen<Thing extends Ownership>(
  caller: Caller,
  thing: Thing | undefined,
  what: string,
  id: string,
): Thing {
  return found(thing && maySee(reachOf(caller), thing) ? thing : undefined, what, id)
}

/** What is global is seen from every tenant, and changed only from its own. */
export function own<Thing extends { tenant: string }>(caller: Caller, thing: Thing): Thing {
  if (thing.tenant === caller.tenant) return thing
  throw forbidden(`That belongs to the tenant '${thing.tenant}', and only there can it be changed.`)
}

export const isKeeper = (caller: Caller, { tenant, createdBy }: Ownership): boolean =>
  caller.isSysAdmin || (tenant === caller.tenant && (createdBy === caller.user || hasRole(caller, 'admin')))

/** What every tenant relies on is a system administrator's to publish, change and delete. */
export function refuseGlobal(caller: Caller, visibility: Visibility): void {
  if (visibility !== 'global' || caller.isSysAdmin) return
  throw forbidden('Only a system administrator may make or change what is global.')
}

export function changeable<Thing extends Ownership>(caller: Caller, thing: Thing): Thing {
  refuseGlobal(caller, thing.visibility)
  return own(caller, thing)
}

const WIDTHS: Visibility[] = ['private', 'tenant', 'global']

/** Visibility only widens, because others may have come to rely on what they saw. */
export function refuseVisibility(caller: Caller, thing: Ownership, next: Visibility): void {
  refuseGlobal(caller, next)
  if (WIDTHS.indexOf(next) < WIDTHS.indexOf(thing.visibility)) {
    throw new Refusal(
      'illegal_action_error',
      `visibility: it is ${thing.visibility}, and cannot be narrowed to ${next}.`,
    )
  }
}

const UNIQUE_VIOLATIONS: unknown[] = ['SQLITE_CONSTRAINT_UNIQUE', '23505']

/** Stores a wider visibility. Only one thing of a name can be global, which the store's indexes see to. */
export async function widen({ store }: Engine, id: string, write: (tx: Sql) => Promise<unknown>): Promise<void> {
  await store.transaction(write).catch((error: unknown) => {
    if (!UNIQUE_VIOLATIONS.includes(Object(error).code)) throw error
    throw new Refusal('conflict_error', `Another tenant has made its '${id}' global already.`)
  })
}

export async function seenBlueprint({ engine, caller }: Asking, id: string): Promise<BlueprintRecord> {
  return seen(caller, await blueprints.find(engine.store.sql, caller.tenant, id), 'Blueprint', id)
}

export async function seenDeployment({ engine, caller }: Asking, id: string): Promise<DeploymentRecord> {
  const record = await deployments.find(engine.store.sql, caller.tenant, id)
  return caller.provides?.deploymentId === id ? found(record, 'Deployment', id) : seen(caller, record, 'Deployment', id)
}

/** A deployment that the caller may change, or is the provider of. */
export async function workableDeployment(asking: Asking, id: string): Promise<DeploymentRecord> {
  const record = await seenDeployment(asking, id)
  return asking.caller.provides ? record : changeable(asking.caller, record)
}

export async function seenExecution({ engine, caller }: Asking, id: string): Promise<listings.ListedExecution> {
  const execution = await listings.execution(engine.store.sql, id)
  const isSeen = execution && maySee(reachOf(caller), { ...execution, createdBy: execution.deploymentCreator })
  return found(isSeen ? execution : undefined, 'Execution', id)
}
