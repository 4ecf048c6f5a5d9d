import { type Page, type PageRequest, paginate } from './page.ts'
import type { Sql, Tables } from './tables.ts'

/** One that a person asked for has an expiry. One without belongs to a process, which replaces it when it starts. */
export type TokenRecord = Tables['tokens']

export function find(sql: Sql, id: string): Promise<TokenRecord | undefined> {
  return sql.selectFrom('tokens').selectAll().where('id', '=', id).executeTakeFirst()
}

/** The tokens that people asked for. */
export function page(sql: Sql, request: PageRequest): Promise<Page<TokenRecord>> {
  const listed = sql.selectFrom('tokens').selectAll().where('expiresAt', 'is not', null).as('listed')
  return paginate<TokenRecord>(sql.selectFrom(listed), request, ['createdAt', 'id'])
}

export async function insert(tx: Sql, token: TokenRecord): Promise<void> {
  const { username, deployment, description, expiresAt } = token
  if (expiresAt === null) {
    await tx
      .deleteFrom('tokens')
      .where((column) => column.and({ username, deployment, description, expiresAt }))
      .execute()
  }
  await tx.insertInto('tokens').values(token).execute()
}

export async function remove(tx: Sql, id: string): Promise<void> {
  await tx.deleteFrom('tokens').where('id', '=', id).execute()
}
