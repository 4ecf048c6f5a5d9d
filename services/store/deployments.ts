import { type RawBuilder, sql as raw, type SelectQueryBuilder } from 'kysely'
import { insertIfNew } from './insert.ts'
import * as labels from './labels.ts'
import { type Page, type PageRequest, paginate } from './page.ts'
import { prepared } from './prepared.ts'
import { inTenantOrGlobal, ownFirst, type Reach, withinReach } from './reach.ts'
import type { Sql, Tables, Visibility } from './tables.ts'

export type DeploymentRecord = Tables['deployments'] & { blueprintId: string; description: string | null }

const records = (sql: Sql): SelectQueryBuilder<Tables, 'deployments' | 'blueprints', DeploymentRecord> =>
  sql
    .selectFrom('deployments')
    .innerJoin('blueprints', 'blueprints.uid', 'deployments.blueprint')
    .selectAll('deployments')
    .select(['blueprints.id as blueprintId', 'blueprints.description'])

/** The parts of a plan that a list shows. They are stored apart, because a whole plan can run to megabytes. */
const OUTLINED = ['inputs', 'outputs', 'capabilities', 'scalingGroups']

const encode = (plan: unknown): { outline: string; plan: string } => ({
  outline: JSON.stringify(Object.fromEntries(OUTLINED.map((part) => [part, Object(plan)[part]]))),
  plan: JSON.stringify(plan),
})

/** False when the id is taken. */
export async function insert(tx: Sql, row: Tables['deployments'], plan: unknown): Promise<boolean> {
  if (!(await insertIfNew(tx, 'deployments', row))) return false
  await tx
    .insertInto('deploymentPlans')
    .values({ deployment: row.uid, ...encode(plan) })
    .execute()
  return true
}

const named = prepared((sql, { tenant, id }: { tenant: string; id: string }) =>
  records(sql).where(inTenantOrGlobal('deployments', 'id', { tenant, id })),
)

/** The tenant's own, or else a global one. */
export async function find(sql: Sql, tenant: string, id: string): Promise<DeploymentRecord | undefined> {
  return ownFirst(await named(sql, { tenant, id }), tenant)
}

export function findByUid(sql: Sql, uid: string): Promise<DeploymentRecord | undefined> {
  return records(sql).where('deployments.uid', '=', uid).executeTakeFirst()
}

export function ofBlueprint(sql: Sql, blueprint: string): Promise<DeploymentRecord[]> {
  return records(sql).where('deployments.blueprint', '=', blueprint).execute()
}

export function page(sql: Sql, reach: Reach, request: PageRequest): Promise<Page<DeploymentRecord>> {
  const ofItsBlueprint = (column: 'id' | 'description'): RawBuilder<string> =>
    raw`(select ${raw.ref(column)} from blueprints where blueprints.uid = deployments.blueprint)`
  // Subqueries, unlike a join, cost nothing for the rows that are only counted or skipped.
  const listed = sql
    .selectFrom('deployments')
    .selectAll()
    .select([ofItsBlueprint('id').as('blueprintId'), ofItsBlueprint('description').as('description')])
    .where(withinReach('deployments', reach))
    .as('listed')
  return paginate<DeploymentRecord>(sql.selectFrom(listed), request, ['createdAt', 'uid'])
}

export type Standing<Outline> = {
  outline: Outline
  /** Whether every instance is started. */
  isInstalled: boolean
  latestExecution: string | null
  latestStatus: string | null
}

const standingOf = prepared((sql, { uid }: { uid: string }) => {
  const latest = sql.selectFrom('executions').where('deployment', '=', uid).orderBy('createdAt', 'desc').limit(1)
  const unstarted = sql.selectFrom('instances').where('deployment', '=', uid).where('state', '<>', 'started').limit(1)
  return sql
    .selectFrom('deploymentPlans')
    .select([
      'outline',
      latest.select('id').as('latestExecution'),
      latest.select('status').as('latestStatus'),
      unstarted.select('id').as('unstarted'),
    ])
    .where('deployment', '=', uid)
})

export async function standing<Outline>(sql: Sql, uid: string): Promise<Standing<Outline> | undefined> {
  const [row] = await standingOf(sql, { uid })
  if (!row) return undefined
  const { latestExecution, latestStatus } = row
  return { outline: JSON.parse(row.outline), isInstalled: row.unstarted === null, latestExecution, latestStatus }
}

export async function amend(
  tx: Sql,
  uid: string,
  change: { visibility?: Visibility; displayName?: string | undefined; updatedAt: number },
): Promise<void> {
  await tx.updateTable('deployments').set(change).where('uid', '=', uid).execute()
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
  await tx.updateTable('deploymentPlans').set(encode(change.plan)).where('deployment', '=', uid).execute()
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

export async function moveToHost(tx: Sql, uid: string, host: string): Promise<void> {
  await tx.updateTable('deployments').set({ host }).where('uid', '=', uid).execute()
}

/** Its plan, lock, instances, executions, events and tokens go with it. */
export async function remove(tx: Sql, uid: string): Promise<void> {
  await labels.clear(tx, uid)
  await tx.deleteFrom('keptValues').where('scope', '=', uid).execute()
  await tx.deleteFrom('deployments').where('uid', '=', uid).execute()
}
