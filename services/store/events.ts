import { prepared, preparedWrite } from './prepared.ts'
import type { Sql, Tables } from './tables.ts'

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
  // PostgreSQL's text cannot hold NUL.
  return insert(
    tx,
    events.map((event) => ({ execution, ...event, message: event.message.replaceAll('\0', '\uFFFD') })),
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
