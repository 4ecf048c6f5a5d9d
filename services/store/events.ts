import { batches, type Sql, type Tables } from './tables.ts'

/** An execution's events are numbered from 0 with no gaps, so that neither a page nor a count needs a scan. */
export type EventRecord = Omit<Tables['events'], 'execution'>

/** Repeating an append whose outcome was unknown adds nothing. */
export async function append(tx: Sql, execution: string, events: readonly EventRecord[]): Promise<void> {
  for (const batch of batches(events)) {
    await tx
      .insertInto('events')
      // PostgreSQL's text cannot hold NUL.
      .values(batch.map((event) => ({ execution, ...event, message: event.message.replaceAll('\0', '\uFFFD') })))
      .onConflict((conflict) => conflict.doNothing())
      .execute()
  }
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

export function from(sql: Sql, execution: string, sequence: number, limit: number): Promise<EventRecord[]> {
  return sql
    .selectFrom('events')
    .select(['sequence', 'at', 'type', 'level', 'message', 'nodeId', 'instanceId', 'targetId', 'operation'])
    .where('execution', '=', execution)
    .where('sequence', '>=', sequence)
    .orderBy('sequence')
    .limit(limit)
    .execute()
}
