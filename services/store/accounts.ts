import type { Sql, Tables } from './tables.ts'

export type UserRecord = Tables['users']
export type TokenRecord = Tables['tokens']

export async function tenantExists(sql: Sql, name: string): Promise<boolean> {
  return (await sql.selectFrom('tenants').select('name').where('name', '=', name).executeTakeFirst()) !== undefined
}

export function findUser(sql: Sql, name: string): Promise<UserRecord | undefined> {
  return sql.selectFrom('users').selectAll().where('name', '=', name).executeTakeFirst()
}

/** False when the name is taken. */
export async function insertUser(tx: Sql, user: UserRecord): Promise<boolean> {
  const inserted = await tx
    .insertInto('users')
    .values(user)
    .onConflict((conflict) => conflict.doNothing())
    .returning('name')
    .executeTakeFirst()
  return inserted !== undefined
}

export function findToken(sql: Sql, id: string): Promise<TokenRecord | undefined> {
  return sql.selectFrom('tokens').selectAll().where('id', '=', id).executeTakeFirst()
}

/** Stores a token in place of any with the same holder and description, for a process that starts again. */
export async function replaceToken(tx: Sql, token: TokenRecord): Promise<void> {
  const { username, deployment, description } = token
  await tx
    .deleteFrom('tokens')
    .where((column) => column.and({ username, deployment, description }))
    .execute()
  await tx.insertInto('tokens').values(token).execute()
}
