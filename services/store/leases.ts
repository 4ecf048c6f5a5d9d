import type { SelectQueryBuilder } from 'kysely'
import type { Sql, Tables } from './tables.ts'

/** A lease lasts while its worker's heartbeat does, so that renewing costs one write however many it holds. */
export type LeaseRecord = Tables['leases']

/** A worker that is looking for work. */
export type Seeker = { worker: string; host: string; now: number }

export async function heartbeat(tx: Sql, id: string, expiresAt: number): Promise<void> {
  await tx
    .insertInto('workers')
    .values({ id, expiresAt })
    .onConflict((conflict) => conflict.column('id').doUpdateSet({ expiresAt }))
    .execute()
}

const liveOthers = (sql: Sql, { worker, now }: Seeker): SelectQueryBuilder<Tables, 'workers', { id: string }> =>
  sql.selectFrom('workers').select('id').where('id', '<>', worker).where('expiresAt', '>', now)

export const heldByOthers = (sql: Sql, seeker: Seeker): SelectQueryBuilder<Tables, 'leases', { name: string }> =>
  sql.selectFrom('leases').select('name').where('worker', 'in', liveOthers(sql, seeker))

/** Takes the lease unless another live worker has it. */
export async function acquire(tx: Sql, name: string, token: string, seeker: Seeker): Promise<boolean> {
  const { worker } = seeker
  const taken = await tx
    .insertInto('leases')
    .values({ name, worker, token })
    .onConflict((conflict) =>
      conflict.column('name').doUpdateSet({ worker, token }).where('leases.worker', 'not in', liveOthers(tx, seeker)),
    )
    .returning('name')
    .executeTakeFirst()
  return taken !== undefined
}

/** Says whether the token still holds the lease, and keeps anyone from taking it until the transaction ends. */
export async function fence(tx: Sql, name: string, token: string): Promise<boolean> {
  const { numUpdatedRows } = await tx
    .updateTable('leases')
    .set({ token })
    .where('name', '=', name)
    .where('token', '=', token)
    .executeTakeFirstOrThrow()
  return numUpdatedRows > 0
}

export async function release(tx: Sql, name: string, token: string): Promise<void> {
  await tx.deleteFrom('leases').where('name', '=', name).where('token', '=', token).execute()
}

export function ofWorker(sql: Sql, worker: string): Promise<LeaseRecord[]> {
  return sql.selectFrom('leases').selectAll().where('worker', '=', worker).execute()
}

export async function retire(tx: Sql, worker: string): Promise<void> {
  await tx.deleteFrom('workers').where('id', '=', worker).execute()
}

/** Forgets the workers that expired before `time`, and their leases. */
export async function forgetExpired(tx: Sql, time: number): Promise<void> {
  await tx.deleteFrom('workers').where('expiresAt', '<', time).execute()
  await tx.deleteFrom('leases').where('worker', 'not in', tx.selectFrom('workers').select('id')).execute()
}
