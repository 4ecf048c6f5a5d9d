import type { SelectQueryBuilder } from 'kysely'
import type { JsonObject } from '../../plugins/sdk/index.ts'
import { heldByOthers, type Seeker } from './leases.ts'
import { prepared } from './prepared.ts'
import { flag, type Sql, storable, type Tables } from './tables.ts'

export const CANCELLING = ['cancelling', 'force_cancelling', 'kill_cancelling'] as const
export const ACTIVE = ['pending', 'started', ...CANCELLING] as const
export const ENDED = ['terminated', 'failed', 'cancelled'] as const

export type ExecutionStatus = 'queued' | (typeof ACTIVE)[number] | (typeof ENDED)[number]

export const isOneOf = (statuses: readonly ExecutionStatus[], status: ExecutionStatus): boolean =>
  statuses.includes(status)

export type NewExecution = Omit<Tables['executions'], 'parameters' | 'dryRun' | 'status'> & {
  parameters: JsonObject
  dryRun: boolean
  status: ExecutionStatus
}

export type ExecutionRecord = NewExecution & { deploymentId: string; blueprintId: string }

type Row = Tables['executions'] & { deploymentId: string; blueprintId: string }

const rows = (sql: Sql): SelectQueryBuilder<Tables, 'executions' | 'deployments' | 'blueprints', Row> =>
  sql
    .selectFrom('executions')
    .innerJoin('deployments', 'deployments.uid', 'executions.deployment')
    .innerJoin('blueprints', 'blueprints.uid', 'deployments.blueprint')
    .selectAll('executions')
    .select(['deployments.id as deploymentId', 'blueprints.id as blueprintId'])

const decode = (row: Row): ExecutionRecord => ({
  ...row,
  parameters: JSON.parse(row.parameters),
  dryRun: row.dryRun === 1,
  status: row.status as ExecutionStatus,
})

export async function insert(tx: Sql, execution: NewExecution): Promise<void> {
  const row = { ...execution, parameters: JSON.stringify(execution.parameters), dryRun: flag(execution.dryRun) }
  await tx.insertInto('executions').values(row).execute()
}

const byId = prepared((sql, { id }: { id: string }) => rows(sql).where('executions.id', '=', id))

export async function find(sql: Sql, id: string): Promise<ExecutionRecord | undefined> {
  const [row] = await byId(sql, { id })
  return row && decode(row)
}

/** Those of a deployment that have not ended, oldest first. */
export async function unfinished(sql: Sql, deployment: string): Promise<ExecutionRecord[]> {
  const found = await rows(sql)
    .where('executions.deployment', '=', deployment)
    .where('status', 'not in', ENDED)
    .orderBy('executions.createdAt')
    .execute()
  return found.map(decode)
}

/** An execution of one of these built-in workflows that really started after `time`. */
export async function startedAfter(
  sql: Sql,
  deployment: string,
  time: number,
  definitions: string[],
): Promise<ExecutionRecord | undefined> {
  const row = await rows(sql)
    .where('executions.deployment', '=', deployment)
    .where('startedAt', '>=', time)
    .where('definition', 'in', definitions)
    .where('dryRun', '=', 0)
    .orderBy('startedAt', 'desc')
    .executeTakeFirst()
  return row && decode(row)
}

export async function update(
  tx: Sql,
  id: string,
  change: Partial<Pick<NewExecution, 'status' | 'error' | 'startedAt' | 'endedAt'>>,
): Promise<void> {
  const { error } = change
  await tx
    .updateTable('executions')
    .set({ ...change, error: error && storable(error) })
    .where('id', '=', id)
    .execute()
}

/** Leaves the status alone if a cancellation has come first. */
export async function markStarted(tx: Sql, id: string, startedAt: number): Promise<void> {
  await tx
    .updateTable('executions')
    .set({ status: 'started', startedAt })
    .where('id', '=', id)
    .where('status', '=', 'pending')
    .execute()
}

/** Says whether it did, and keeps anyone from resuming it until the transaction ends. */
export async function lockIfEndedBefore(tx: Sql, id: string, time: number): Promise<boolean> {
  const touch = tx.updateTable('executions').set((column) => ({ status: column.ref('status') }))
  return (await touch.where('id', '=', id).where('endedAt', '<', time).returning('id').execute()).length > 0
}

const takeable = prepared((sql, { limit, ...seeker }: Seeker & { limit: number }) =>
  sql
    .selectFrom('executions')
    .innerJoin('deployments', 'deployments.uid', 'executions.deployment')
    .select('executions.id')
    .where('status', 'in', ACTIVE)
    .where((column) => column.or([column('host', 'is', null), column('host', '=', seeker.host)]))
    .where('executions.id', 'not in', heldByOthers(sql, seeker))
    .orderBy('executions.createdAt')
    .limit(limit),
)

/** Active executions that this worker could take: those whose worker died come first, being the oldest. */
export async function due(sql: Sql, seeker: Seeker, limit: number): Promise<string[]> {
  return (await takeable(sql, { ...seeker, limit })).map((row) => row.id)
}
