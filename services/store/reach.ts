import { type RawBuilder, sql as raw } from 'kysely'
import type { Owned, OWNED_TABLES, TenantRole } from './tables.ts'

/** Who is looking, and in which tenants. What is global is within everyone's reach. */
export type Reach = { user: string; roles: ReadonlyMap<string, TenantRole> }

type OwnedTable = (typeof OWNED_TABLES)[number]

export function maySee({ user, roles }: Reach, { tenant, visibility, createdBy }: Omit<Owned, 'createdAt'>): boolean {
  const role = roles.get(tenant)
  if (visibility === 'global' || role === 'admin') return true
  return role !== undefined && (visibility === 'tenant' || createdBy === user)
}

/** `maySee`, in SQL. */
export function withinReach(table: OwnedTable, { user, roles }: Reach): RawBuilder<boolean> {
  const column = (name: keyof Owned): RawBuilder<string> => raw.ref(`${table}.${name}`)
  const inTenants = [...roles].map(([tenant, role]) =>
    role === 'admin'
      ? raw`when ${tenant} then true`
      : raw`when ${tenant} then ${column('visibility')} <> 'private' or ${column('createdBy')} = ${user}`,
  )
  const isGlobal = raw<boolean>`${column('visibility')} = 'global'`
  // A `case`, because SQLite answers a plain `or` with one index for each branch, and then has to sort.
  return roles.size > 0 ? raw`case ${column('tenant')} ${raw.join(inTenants, raw` `)} else ${isGlobal} end` : isGlobal
}

/** At most two rows, each found by an index of its own: the tenant's and the global one. */
export function inTenantOrGlobal(
  table: OwnedTable,
  idColumn: string,
  { tenant, id }: { tenant: string; id: string },
): RawBuilder<boolean> {
  const column = (name: string): RawBuilder<string> => raw.ref(`${table}.${name}`)
  const hasId = raw`${column(idColumn)} = ${id}`
  return raw`((${column('tenant')} = ${tenant} and ${hasId}) or (${column('visibility')} = 'global' and ${hasId}))`
}

export const ownFirst = <Row extends { tenant: string }>(rows: Row[], tenant: string): Row | undefined =>
  rows.find((row) => row.tenant === tenant) ?? rows[0]
