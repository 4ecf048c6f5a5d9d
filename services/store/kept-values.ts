import { insertIfNew } from './insert.ts'
import type { Sql, Tables } from './tables.ts'

export type KeptValue = Tables['keptValues']

export function find(sql: Sql, scope: string, name: string): Promise<KeptValue | undefined> {
  return sql.selectFrom('keptValues').selectAll().where('scope', '=', scope).where('name', '=', name).executeTakeFirst()
}

/** Writes `value` only over the version before it. Version 1 needs there to be none. */
export async function compareAndSet(tx: Sql, value: KeptValue): Promise<boolean> {
  const { scope, name, sealed, version } = value
  if (version === 1) return insertIfNew(tx, 'keptValues', value)
  const written = await tx
    .updateTable('keptValues')
    .set({ sealed, version })
    .where((column) => column.and({ scope, name, version: version - 1 }))
    .returning('name')
    .executeTakeFirst()
  return written !== undefined
}

export async function remove(tx: Sql, scope: string, name: string): Promise<void> {
  await tx.deleteFrom('keptValues').where('scope', '=', scope).where('name', '=', name).execute()
}

export async function startingWith(sql: Sql, scope: string, prefix: string): Promise<KeptValue[]> {
  return sql
    .selectFrom('keptValues')
    .selectAll()
    .where('scope', '=', scope)
    .where((column) =>
      column(column.fn('substr', ['name', column.lit(1), column.lit(Array.from(prefix).length)]), '=', prefix),
    )
    .orderBy('name')
    .execute()
}
