import { insertIfNew } from './insert.ts'
import { EVERYTHING, narrowed, type Page, type PageRequest, paginate } from './page.ts'
import { type Reach, withinReach } from './reach.ts'
import type { Sql, Tables } from './tables.ts'

/** An uploaded plugin. It holds the blob of its archive under its id. */
export type PluginRecord = Tables['plugins']

/** False when the tenant has that version for that platform already. */
export const insert = (tx: Sql, plugin: PluginRecord): Promise<boolean> => insertIfNew(tx, 'plugins', plugin)

export function find(sql: Sql, id: string): Promise<PluginRecord | undefined> {
  return sql.selectFrom('plugins').selectAll().where('id', '=', id).executeTakeFirst()
}

export function page(sql: Sql, reach: Reach, request: PageRequest): Promise<Page<PluginRecord>> {
  const listed = sql.selectFrom('plugins').selectAll().where(withinReach('plugins', reach)).as('listed')
  return paginate<PluginRecord>(sql.selectFrom(listed), request, ['createdAt', 'id'])
}

export async function named(sql: Sql, reach: Reach, name: string): Promise<PluginRecord[]> {
  return (await page(sql, reach, narrowed(EVERYTHING, 'name', [name]))).items
}

export async function remove(tx: Sql, id: string): Promise<void> {
  await tx.deleteFrom('plugins').where('id', '=', id).execute()
}
