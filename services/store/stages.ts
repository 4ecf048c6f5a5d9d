import type { Json } from '../../plugins/sdk/index.ts'
import { insertIfNew } from './insert.ts'
import { preparedWrite } from './prepared.ts'
import type { Sql, Tables } from './tables.ts'

/** One step of a workflow: a task graph, or the result of a decision. */
export type StageRecord = { position: number; name: string; content: unknown }

/** A task with no record has not started. */
export type TaskStatus = 'running' | 'retrying' | 'succeeded' | 'failed'

export type TaskRecord = {
  stage: number
  position: number
  status: TaskStatus
  attempts: number
  /** The operation's result, or the message of its failure. */
  outcome: Json
}

export async function insert(tx: Sql, execution: string, stage: StageRecord): Promise<void> {
  await insertIfNew(tx, 'stages', { execution, ...stage, content: JSON.stringify(stage.content) })
}

export async function ofExecution(sql: Sql, execution: string): Promise<StageRecord[]> {
  const rows = await sql
    .selectFrom('stages')
    .select(['position', 'name', 'content'])
    .where('execution', '=', execution)
    .orderBy('position')
    .execute()
  return rows.map((row) => ({ ...row, content: JSON.parse(row.content) }))
}

export async function tasksOf(sql: Sql, execution: string, stage: number): Promise<TaskRecord[]> {
  const rows = await sql
    .selectFrom('tasks')
    .select(['stage', 'position', 'status', 'attempts', 'outcome'])
    .where('execution', '=', execution)
    .where('stage', '=', stage)
    .execute()
  return rows.map((row) => ({ ...row, status: row.status as TaskStatus, outcome: JSON.parse(row.outcome) }))
}

const upsertTasks = preparedWrite((tx, rows: Tables['tasks'][]) =>
  tx
    .insertInto('tasks')
    .values(rows)
    .onConflict((conflict) =>
      conflict.columns(['execution', 'stage', 'position']).doUpdateSet((column) => ({
        status: column.ref('excluded.status'),
        attempts: column.ref('excluded.attempts'),
        outcome: column.ref('excluded.outcome'),
      })),
    ),
)

export function saveTasks(tx: Sql, execution: string, tasks: readonly TaskRecord[]): Promise<void> {
  return upsertTasks(
    tx,
    tasks.map((task) => ({ execution, ...task, outcome: JSON.stringify(task.outcome) })),
  )
}

/** Has the latest stage's tasks in these states run afresh. Earlier stages stand: later ones were built on them. */
export async function resetTasks(tx: Sql, execution: string, statuses: TaskStatus[]): Promise<void> {
  const latest = tx
    .selectFrom('stages')
    .select(({ fn }) => fn.max('position').as('position'))
    .where('execution', '=', execution)
  await tx
    .deleteFrom('tasks')
    .where('execution', '=', execution)
    .where('stage', '=', latest)
    .where('status', 'in', statuses)
    .execute()
}
