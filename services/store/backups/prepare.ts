import { ENDED } from '../executions.ts'
import { insertIfNew } from '../insert.ts'
import * as settings from '../settings.ts'
import { batches, type Sql } from '../tables.ts'

const INTERRUPTED =
  'It was running when the snapshot was taken, and the former manager may have gone on with it. ' +
  'Look at `slipway resources sweep` before you resume it.'

/** Whoever restores stays logged in, and stays on record. */
async function carryOver(backup: Sql, present: Sql, admin: string): Promise<void> {
  const { passwordHash } = await present
    .selectFrom('users')
    .select('passwordHash')
    .where('name', '=', admin)
    .executeTakeFirstOrThrow()
  await backup.updateTable('users').set({ passwordHash }).where('name', '=', admin).execute()
  // These were good for as long as the former manager's processes ran.
  await backup.deleteFrom('tokens').where('expiresAt', 'is', null).execute()
  const tokens = await present.selectFrom('tokens').selectAll().where('username', '=', admin).execute()
  for (const rows of batches(tokens)) await insertIfNew(backup, 'tokens', rows)
  const entries = await present.selectFrom('auditEntries').selectAll().execute()
  for (const rows of batches(entries)) await insertIfNew(backup, 'auditEntries', rows)
  for (const seat of await settings.seats(present)) await settings.recordSeat(backup, seat)
}

type Occasion = { present: Sql; admin: string; now: number }

/** Makes an opened backup fit to replace the present store. Returns its deployments, and the executions that it cut short. */
export async function prepare(
  backup: Sql,
  { present, admin, now }: Occasion,
): Promise<{ deployments: string[]; interrupted: string[] }> {
  await carryOver(backup, present, admin)
  await settings.setAuthority(backup, { ...(await settings.authority(backup)), standing: 'observing' })
  const interrupted = await backup
    .updateTable('executions')
    .set({ status: 'failed', error: INTERRUPTED, endedAt: now })
    .where('status', 'not in', ENDED)
    .returning('id')
    .execute()
  const deployments = await backup.selectFrom('deployments').select('id').orderBy('id').execute()
  return { deployments: deployments.map(({ id }) => id), interrupted: interrupted.map(({ id }) => id) }
}
