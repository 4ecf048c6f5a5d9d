import { prepared, preparedWrite } from './prepared.ts'
import { type Sql, storable, type Tables } from './tables.ts'

/** An execution's events are numbered from 0 with no gaps, so that neither a page nor a count needs a scan. */
export type EventRecord = Omit<Tables['events'], 'execution'>

const insert = preparedWrite((tx, rows: Tables['events'][]) =>
  tx
    .insertInto('events')
    .values(rows)
    .onConflict((conflict) => conflict.doNothing()),
)

/** Repeating an append whose outcome was unknown adds nothing. */
export function append(tx: Sql, execution: string, events: readonly EventRecord[]): Promise<void> {
  return insert(
    tx,
    events.map((event) => ({ execution, ...event, message: storable(event.message) })),
  )
}

export async function count(sql: Sql, execution: string): Promise<number> {
  const last = await sql
    .selectFrom('events')
    .select('sequence')
    .where('execution', '=', execution)
    .orderBy('sequence', 'desc')
    .limit(1)
    .executeTakeFirst()
  return last ? last.sequence + 1 : 0
}

const tail = prepared((sql, { execution, sequence, limit }: { execution: string; sequence: number; limit: number }) =>
  sql
    .selectFrom('events')
    .select(['sequence', 'at', 'type', 'level', 'message', 'nodeId', 'instanceId', 'targetId', 'operation'])
    .where('execution', '=', execution)
    .where('sequence', '>=', sequence)
    .orderBy('sequence')
    .limit(limit),
)

export function from(sql: Sql, execution: string, sequence: number, limit: number): Promise<EventRecord[]> {
  return tail(sql, { execution, sequence, limit })
}

/** The executions that ended before `time`, and have more than one event. */
export async function ofEndedBefore(sql: Sql, time: number): Promise<string[]> {
  const second = sql.selectFrom('events').select('sequence').where('sequence', '=', 1)
  const rows = await sql
    .selectFrom('executions')
    .select('id')
    .where('endedAt', '<', time)
    .where((column) => column.exists(second.where('execution', '=', column.ref('executions.id'))))
    .execute()
  return rows.map(({ id }) => id)
}

/** From the end, which leaves no gap. Returns how many are left. */
export async function forgetLast(tx: Sql, execution: string, most: number): Promise<number> {
  const left = Math.max((await count(tx, execution)) - most, 0)
  await tx.deleteFrom('events').where('execution', '=', execution).where('sequence', '>=', left).execute()
  return left
}
