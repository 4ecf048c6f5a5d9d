import { insertIfNew } from './insert.ts'
import { type Page, type PageRequest, paginate } from './page.ts'
import { OWNED_TABLES, type Sql, type Tables, type TenantRole } from './tables.ts'

export type UserRecord = Tables['users']
export type TenantRecord = Tables['tenants']
export type Membership = Tables['memberships']

export function findTenant(sql: Sql, name: string): Promise<TenantRecord | undefined> {
  return sql.selectFrom('tenants').selectAll().where('name', '=', name).executeTakeFirst()
}

export function pageOfTenants(sql: Sql, request: PageRequest): Promise<Page<TenantRecord>> {
  return paginate<TenantRecord>(sql.selectFrom('tenants as listed'), request, ['name'])
}

/** False when the name is taken. */
export const insertTenant = (tx: Sql, tenant: TenantRecord): Promise<boolean> => insertIfNew(tx, 'tenants', tenant)

/** The kinds of thing that a tenant has, or with none named, that any has. */
export async function contentsOf(sql: Sql, tenant?: string): Promise<string[]> {
  const kinds: string[] = []
  for (const table of OWNED_TABLES) {
    const some = sql.selectFrom(table).select('tenant').limit(1)
    if (await (tenant === undefined ? some : some.where('tenant', '=', tenant)).executeTakeFirst()) kinds.push(table)
  }
  return kinds
}

export async function removeTenant(tx: Sql, name: string): Promise<void> {
  await tx.deleteFrom('tenants').where('name', '=', name).execute()
}

export function findUser(sql: Sql, name: string): Promise<UserRecord | undefined> {
  return sql.selectFrom('users').selectAll().where('name', '=', name).executeTakeFirst()
}

export function pageOfUsers(sql: Sql, request: PageRequest): Promise<Page<UserRecord>> {
  return paginate<UserRecord>(sql.selectFrom('users as listed'), request, ['name'])
}

/** False when the name is taken. */
export const insertUser = (tx: Sql, user: UserRecord): Promise<boolean> => insertIfNew(tx, 'users', user)

export async function updateUser(
  tx: Sql,
  name: string,
  change: Pick<UserRecord, 'passwordHash'> | Pick<UserRecord, 'role'>,
): Promise<void> {
  await tx.updateTable('users').set(change).where('name', '=', name).execute()
}

/** Their tokens and memberships go with them. What they made is marked as `heir`'s, so no later namesake owns it. */
export async function removeUser(tx: Sql, name: string, heir: string): Promise<void> {
  for (const table of OWNED_TABLES) {
    await tx.updateTable(table).set({ createdBy: heir }).where('createdBy', '=', name).execute()
  }
  await tx.deleteFrom('users').where('name', '=', name).execute()
}

export function memberships(sql: Sql, filter: { username: string } | { tenant: string }): Promise<Membership[]> {
  return sql
    .selectFrom('memberships')
    .selectAll()
    .where((column) => column.and(filter))
    .execute()
}

export async function setMembership(tx: Sql, membership: Membership): Promise<void> {
  await tx
    .insertInto('memberships')
    .values(membership)
    .onConflict((conflict) => conflict.columns(['username', 'tenant']).doUpdateSet({ role: membership.role }))
    .execute()
}

export async function removeMembership(tx: Sql, username: string, tenant: string): Promise<void> {
  await tx.deleteFrom('memberships').where('username', '=', username).where('tenant', '=', tenant).execute()
}

/** A user's role in each tenant. A system administrator is an admin of all. */
export async function rolesOf(sql: Sql, { name, role }: UserRecord): Promise<Map<string, TenantRole>> {
  if (role !== 'sys_admin') {
    return new Map((await memberships(sql, { username: name })).map((member) => [member.tenant, member.role]))
  }
  return new Map((await sql.selectFrom('tenants').select('name').execute()).map((tenant) => [tenant.name, 'admin']))
}
