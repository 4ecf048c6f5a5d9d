import { sql as raw } from 'kysely'
import { ACTIVE } from './executions.ts'
import { heldByOthers } from './leases.ts'
import type { Sql } from './tables.ts'

/** What all of a store's workers have before them. */
export type Workload = {
  workers: number
  /** Jobs that are due, and that no living worker holds. */
  waiting: { lane: string; count: number; since: number }[]
  executions: { status: string; count: number }[]
  resources: { kind: string; phase: string; count: number; failing: number }[]
}

export async function workloadOf(sql: Sql, now: number): Promise<Workload> {
  const held = heldByOthers(sql, { worker: '', host: '', now })
  const count = sql.fn.countAll<number>().as('count')
  const workers = await sql.selectFrom('workers').select(count).where('expiresAt', '>', now).executeTakeFirstOrThrow()
  const waitingExecutions = await sql
    .selectFrom('executions')
    .select([raw.lit('execution').as('lane'), count, raw<number>`coalesce(min(created_at), ${now})`.as('since')])
    .where('status', 'in', ACTIVE)
    .where('id', 'not in', held)
    .execute()
  const waitingRows = await sql
    .selectFrom('resources')
    .select(['kind as lane', count, raw<number>`min(due_at)`.as('since')])
    .where('dueAt', '<=', now)
    .where('key', 'not in', held)
    .groupBy('kind')
    .execute()
  return {
    workers: workers.count,
    waiting: [...waitingExecutions, ...waitingRows],
    executions: await sql
      .selectFrom('executions')
      .select(['status', count])
      .where('status', 'in', ['queued', ...ACTIVE])
      .groupBy('status')
      .execute(),
    resources: await sql
      .selectFrom('resources')
      .select(['kind', 'phase', count, raw<number>`count(nullif(failure, 'null'))`.as('failing')])
      .where('phase', '<>', raw.lit('deleted'))
      .groupBy(['kind', 'phase'])
      .execute(),
  }
}
