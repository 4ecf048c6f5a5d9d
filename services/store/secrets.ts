import { type Page, type PageRequest, paginate } from './page.ts'
import type { Sql, Tables } from './tables.ts'

export type SecretRecord = Tables['secrets']

/** False when the key is taken and `replace` is not set. */
export async function put(tx: Sql, secret: SecretRecord, replace: boolean): Promise<boolean> {
  const { sealed, updatedAt } = secret
  const written = await tx
    .insertInto('secrets')
    .values(secret)
    .onConflict((conflict) =>
      replace ? conflict.columns(['tenant', 'key']).doUpdateSet({ sealed, updatedAt }) : conflict.doNothing(),
    )
    .returning('key')
    .executeTakeFirst()
  return written !== undefined
}

export function find(sql: Sql, tenant: string, key: string): Promise<SecretRecord | undefined> {
  return sql.selectFrom('secrets').selectAll().where('tenant', '=', tenant).where('key', '=', key).executeTakeFirst()
}

export function page(sql: Sql, tenant: string, request: PageRequest): Promise<Page<SecretRecord>> {
  const listed = sql.selectFrom('secrets').selectAll().where('tenant', '=', tenant).as('listed')
  return paginate<SecretRecord>(sql.selectFrom(listed), request, ['key'])
}

export async function remove(tx: Sql, tenant: string, key: string): Promise<void> {
  await tx.deleteFrom('secrets').where('tenant', '=', tenant).where('key', '=', key).execute()
}
