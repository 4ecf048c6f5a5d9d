import type { Sql } from './tables.ts'

/** Keeps what an update set out to do, for as long as its execution is kept. */
export async function insert(tx: Sql, execution: string, content: unknown): Promise<void> {
  await tx
    .insertInto('deploymentUpdates')
    .values({ execution, content: JSON.stringify(content) })
    .execute()
}

export async function find<Content>(sql: Sql, execution: string): Promise<Content | undefined> {
  const row = await sql
    .selectFrom('deploymentUpdates')
    .select('content')
    .where('execution', '=', execution)
    .executeTakeFirst()
  return row && JSON.parse(row.content)
}
