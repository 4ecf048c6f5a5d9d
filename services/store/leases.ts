import type { SelectQueryBuilder } from 'kysely'
import { prepared } from './prepared.ts'
import type { Sql, Tables } from './tables.ts'

/** A lease lasts while its worker's heartbeat does, so that renewing costs one write however many it holds. */
export type LeaseRecord = Tables['leases']

/** A worker that is looking for work. */
export type Seeker = { worker: string; host: string; now: number }

type Holding = Pick<LeaseRecord, 'name' | 'token'>

const renew = prepared((tx, worker: Tables['workers']) =>
  tx
    .insertInto('workers')
    .values(worker)
    .onConflict((conflict) => conflict.column('id').doUpdateSet({ expiresAt: worker.expiresAt })),
)

export async function heartbeat(tx: Sql, id: string, expiresAt: number): Promise<void> {
  await renew(tx, { id, expiresAt })
}

const liveOthers = (sql: Sql, { worker, now }: Seeker): SelectQueryBuilder<Tables, 'workers', { id: string }> =>
  sql.selectFrom('workers').select('id').where('id', '<>', worker).where('expiresAt', '>', now)

export const heldByOthers = (sql: Sql, seeker: Seeker): SelectQueryBuilder<Tables, 'leases', { name: string }> =>
  sql.selectFrom('leases').select('name').where('worker', 'in', liveOthers(sql, seeker))

const take = prepared((tx, { name, token, ...seeker }: Holding & Seeker) =>
  tx
    .insertInto('leases')
    .values({ name, token, worker: seeker.worker })
    .onConflict((conflict) =>
      conflict
        .column('name')
        .doUpdateSet({ token, worker: seeker.worker })
        .where('leases.worker', 'not in', liveOthers(tx, seeker)),
    )
    .returning('name'),
)

/** Takes the lease unless another live worker has it. */
export async function acquire(tx: Sql, name: string, token: string, seeker: Seeker): Promise<boolean> {
  return (await take(tx, { name, token, ...seeker })).length > 0
}

const touch = prepared((tx, { name, token }: Holding) =>
  tx.updateTable('leases').set({ token }).where('name', '=', name).where('token', '=', token).returning('name'),
)

/** Says whether the token still holds the lease, and keeps anyone from taking it until the transaction ends. */
export async function fence(tx: Sql, name: string, token: string): Promise<boolean> {
  return (await touch(tx, { name, token })).length > 0
}

const drop = prepared((tx, { name, token }: Holding) =>
  tx.deleteFrom('leases').where('name', '=', name).where('token', '=', token),
)

export async function release(tx: Sql, name: string, token: string): Promise<void> {
  await drop(tx, { name, token })
}

const heldBy = prepared((sql, { worker }: { worker: string }) =>
  sql.selectFrom('leases').selectAll().where('worker', '=', worker),
)

export const ofWorker = (sql: Sql, worker: string): Promise<LeaseRecord[]> => heldBy(sql, { worker })

export async function retire(tx: Sql, worker: string): Promise<void> {
  await tx.deleteFrom('workers').where('id', '=', worker).execute()
}

/** Forgets the workers that expired before `time`, and their leases. */
export async function forgetExpired(tx: Sql, time: number): Promise<void> {
  await tx.deleteFrom('workers').where('expiresAt', '<', time).execute()
  await tx.deleteFrom('leases').where('worker', 'not in', tx.selectFrom('workers').select('id')).execute()
}

/** Every holder's next write is refused, and its next heartbeat tells it to stop. */
export async function revokeAll(tx: Sql): Promise<void> {
  await tx.deleteFrom('leases').execute()
}
