import { setImmediate as turn } from 'node:timers/promises'
import { type Kysely, sql as raw } from 'kysely'
import type { Dialect } from '../migrations/wording.ts'
import type { Sql } from '../tables.ts'

// These know no schema, so that they copy a store of any format.

type Row = Record<string, unknown>
type Untyped = Kysely<Record<string, Row>>

export type End = { sql: Sql; dialect: Dialect }

/** These say what is running, not what is stored. */
const PASSING = ['formats', 'workers', 'leases', 'sessions']

/** A chunk is a megabyte. */
const rowsAtOnce = (table: string): number => (table === 'blob_chunks' ? 4 : 200)

const untyped = (sql: Sql): Untyped => sql.withoutPlugins() as unknown as Untyped

/** Of an SQLite store, in the order that they were made in, so each comes after those that it refers to. */
export async function tablesOf(sqlite: Sql): Promise<string[]> {
  const query = raw<{ name: string }>`select name from sqlite_master where type = 'table' order by rowid`
  return (await query.execute(sqlite)).rows.map(({ name }) => name).filter((name) => !PASSING.includes(name))
}

async function* batchesOf({ sql, dialect }: End, table: string): AsyncIterable<Row[]> {
  const size = rowsAtOnce(table)
  if (dialect === 'sqlite') {
    let batch: Row[] = []
    for await (const row of untyped(sql).selectFrom(table).selectAll().stream()) {
      if (batch.push(row) < size) continue
      yield batch
      batch = []
    }
    if (batch.length > 0) yield batch
    return
  }
  await raw`declare copying no scroll cursor for select * from ${raw.table(table)}`.execute(sql)
  for (;;) {
    const { rows } = await raw<Row>`fetch ${raw.lit(size)} from copying`.execute(untyped(sql))
    if (rows.length === 0) break
    yield rows
  }
  await raw`close copying`.execute(sql)
}

/** Both ends are transactions. */
export async function copyTables(tables: string[], from: End, to: Sql): Promise<void> {
  for (const table of tables) {
    for await (const rows of batchesOf(from, table)) {
      await untyped(to).insertInto(table).values(rows).execute()
      // SQLite answers without one, and would hold up every request.
      await turn()
    }
  }
}

export async function clearTables(tables: string[], tx: Sql): Promise<void> {
  for (const table of tables.toReversed()) await untyped(tx).deleteFrom(table).execute()
}
