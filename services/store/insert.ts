import type { InsertObject } from 'kysely'
import type { Sql, Tables } from './tables.ts'

/** Leaves alone a row whose key, or other unique column, is taken. Says whether it inserted any. */
export async function insertIfNew<Table extends keyof Tables>(
  tx: Sql,
  table: Table,
  rows: Tables[Table] | Tables[Table][],
): Promise<boolean> {
  const { numInsertedOrUpdatedRows } = await tx
    .insertInto(table)
    .values(rows as InsertObject<Tables, Table>)
    .onConflict((conflict) => conflict.doNothing())
    .executeTakeFirstOrThrow()
  return Boolean(numInsertedOrUpdatedRows)
}
