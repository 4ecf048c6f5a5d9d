import type { SelectQueryBuilder } from 'kysely'
import { type Page, type PageRequest, paginate } from './page.ts'
import type { Sql, Tables } from './tables.ts'

export type DeploymentRecord = Tables['deployments'] & { blueprintId: string; description: string | null }

const records = (sql: Sql): SelectQueryBuilder<Tables, 'deployments' | 'blueprints', DeploymentRecord> =>
  sql
    .selectFrom('deployments')
    .innerJoin('blueprints', 'blueprints.uid', 'deployments.blueprint')
    .selectAll('deployments')
    .select(['blueprints.id as blueprintId', 'blueprints.description'])

/** False when the id is taken. */
export async function insert(tx: Sql, row: Tables['deployments'], plan: unknown): Promise<boolean> {
  const inserted = await tx
    .insertInto('deployments')
    .values(row)
    .onConflict((conflict) => conflict.doNothing())
    .returning('uid')
    .executeTakeFirst()
  if (!inserted) return false
  await tx
    .insertInto('deploymentPlans')
    .values({ deployment: row.uid, plan: JSON.stringify(plan) })
    .execute()
  return true
}

export function find(sql: Sql, tenant: string, id: string): Promise<DeploymentRecord | undefined> {
  return records(sql).where('deployments.tenant', '=', tenant).where('deployments.id', '=', id).executeTakeFirst()
}

export function findByUid(sql: Sql, uid: string): Promise<DeploymentRecord | undefined> {
  return records(sql).where('deployments.uid', '=', uid).executeTakeFirst()
}

export function ofBlueprint(sql: Sql, blueprint: string): Promise<DeploymentRecord[]> {
  return records(sql).where('deployments.blueprint', '=', blueprint).execute()
}

export function page(sql: Sql, tenant: string, request: PageRequest): Promise<Page<DeploymentRecord>> {
  const listed = records(sql).where('deployments.tenant', '=', tenant).as('listed')
  return paginate<DeploymentRecord>(sql.selectFrom(listed), request, ['id'])
}

export async function plan<Plan>(sql: Sql, uid: string): Promise<Plan> {
  const row = await sql
    .selectFrom('deploymentPlans')
    .select('plan')
    .where('deployment', '=', uid)
    .executeTakeFirstOrThrow()
  return JSON.parse(row.plan)
}

export async function replan(
  tx: Sql,
  uid: string,
  change: { blueprint: string; plan: unknown; updatedAt: number },
): Promise<void> {
  const { blueprint, updatedAt } = change
  await tx.updateTable('deployments').set({ blueprint, updatedAt }).where('uid', '=', uid).execute()
  await tx
    .updateTable('deploymentPlans')
    .set({ plan: JSON.stringify(change.plan) })
    .where('deployment', '=', uid)
    .execute()
}

/**
 * Locks the deployment until the transaction ends, and returns the next revision of its ledger; undefined when it is
 * gone. Take it before the deployment's executions or resources, always in that order.
 */
export async function lock(tx: Sql, uid: string): Promise<number | undefined> {
  const row = await tx
    .updateTable('deployments')
    .set((column) => ({ ledgerRevision: column('ledgerRevision', '+', 1) }))
    .where('uid', '=', uid)
    .returning('ledgerRevision')
    .executeTakeFirst()
  return row?.ledgerRevision
}

export async function bindToHost(tx: Sql, uid: string, host: string): Promise<void> {
  await tx.updateTable('deployments').set({ host }).where('uid', '=', uid).where('host', 'is', null).execute()
}

/** Its plan, lock, instances, executions, events and tokens go with it. */
export async function remove(tx: Sql, uid: string): Promise<void> {
  await tx.deleteFrom('keptValues').where('scope', '=', uid).execute()
  await tx.deleteFrom('deployments').where('uid', '=', uid).execute()
}
