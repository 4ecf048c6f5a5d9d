import { insertIfNew } from './insert.ts'
import { prepared } from './prepared.ts'
import type { Sql } from './tables.ts'

/**
 * Whether the managers of a store change anything. A restored one is `observing` until it takes over, and the one that
 * it was restored from is then `superseded`. The term grows with each takeover.
 */
export type Authority = { standing: 'acting' | 'observing' | 'superseded'; term: number }

/** Where a manager was last started. */
export type Seat = { hostId: string; home: string; url: string }

const [MANAGER_ID, AUTHORITY, SEAT, RETAINING] = ['manager_id', 'authority', 'seat/', 'retaining_since']

const named = prepared((sql, { name }: { name: string }) =>
  sql.selectFrom('settings').select('value').where('name', '=', name),
)

async function put(tx: Sql, name: string, content: object): Promise<void> {
  const value = JSON.stringify(content)
  await tx
    .insertInto('settings')
    .values({ name, value })
    .onConflict((conflict) => conflict.column('name').doUpdateSet({ value }))
    .execute()
}

/** Of several processes that start together, says yes to one. */
export const claimManagerId = (tx: Sql, value: string): Promise<boolean> =>
  insertIfNew(tx, 'settings', { name: MANAGER_ID, value })

/** When a release that forgets old events first ran on the store. */
export async function retainingSince(tx: Sql, now: number): Promise<number> {
  await insertIfNew(tx, 'settings', { name: RETAINING, value: String(now) })
  return Number((await named(tx, { name: RETAINING }))[0]?.value)
}

export async function managerId(sql: Sql): Promise<string> {
  return (await named(sql, { name: MANAGER_ID }))[0]?.value ?? ''
}

export async function authority(sql: Sql): Promise<Authority> {
  const [row] = await named(sql, { name: AUTHORITY })
  return row ? JSON.parse(row.value) : { standing: 'acting', term: 0 }
}

export const setAuthority = (tx: Sql, next: Authority): Promise<void> => put(tx, AUTHORITY, next)

export const recordSeat = (tx: Sql, seat: Seat): Promise<void> => put(tx, SEAT + seat.hostId, seat)

export async function seats(sql: Sql): Promise<Seat[]> {
  const rows = await sql.selectFrom('settings').select('value').where('name', 'like', `${SEAT}%`).execute()
  return rows.map(({ value }) => JSON.parse(value))
}
