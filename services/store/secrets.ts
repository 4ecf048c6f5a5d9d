import { insertIfNew } from './insert.ts'
import { type Page, type PageRequest, paginate } from './page.ts'
import { prepared } from './prepared.ts'
import { inTenantOrGlobal, ownFirst, type Reach, withinReach } from './reach.ts'
import type { Sql, Tables } from './tables.ts'

export type SecretRecord = Tables['secrets']

/**
 * False when the key is taken and `replace` is not set. A global secret takes it in every tenant: one that hid it would
 * change, unseen, the credentials of every deployment that uses it.
 */
export async function put(tx: Sql, secret: SecretRecord, replace: boolean): Promise<boolean> {
  const { tenant, key, sealed, hidden, visibility, updatedAt } = secret
  if (!replace) return !(await find(tx, tenant, key)) && insertIfNew(tx, 'secrets', secret)
  await tx
    .insertInto('secrets')
    .values(secret)
    .onConflict((conflict) =>
      conflict.columns(['tenant', 'key']).doUpdateSet({ sealed, hidden, visibility, updatedAt }),
    )
    .execute()
  return true
}

const named = prepared((sql, { tenant, id }: { tenant: string; id: string }) =>
  sql
    .selectFrom('secrets')
    .selectAll()
    .where(inTenantOrGlobal('secrets', 'key', { tenant, id })),
)

/** The tenant's own, or else a global one. */
export async function find(sql: Sql, tenant: string, key: string): Promise<SecretRecord | undefined> {
  return ownFirst(await named(sql, { tenant, id: key }), tenant)
}

export function page(sql: Sql, reach: Reach, request: PageRequest): Promise<Page<SecretRecord>> {
  const listed = sql.selectFrom('secrets').selectAll().where(withinReach('secrets', reach)).as('listed')
  return paginate<SecretRecord>(sql.selectFrom(listed), request, ['key', 'tenant'])
}

export async function remove(tx: Sql, tenant: string, key: string): Promise<void> {
  await tx.deleteFrom('secrets').where('tenant', '=', tenant).where('key', '=', key).execute()
}
