import type { Restored } from '../../client/index.ts'
import { Refusal } from '../../engine/refusal.ts'
import { withScratch } from '../../engine/scratch.ts'
import { accounts, backups, keyId, keys, leases, type Sql, settings } from '../../store/index.ts'
import { ADMIN } from '../access/admin.ts'
import type { Manager } from '../manager.ts'

/** What an observer holds is a snapshot's, and so is not lost. */
async function refuseOccupied(sql: Sql): Promise<void> {
  const held = (await settings.authority(sql)).standing === 'observing' ? [] : await accounts.contentsOf(sql)
  if (held.length === 0) return
  throw new Refusal(
    'conflict_error',
    `This manager has ${held.join(', ')} of its own. Nothing was changed. Restore into a new SLIPWAY_HOME, or an empty database.`,
  )
}

/** Replaces all that an empty manager holds. It then only observes. */
export async function restoreStore(
  manager: Manager,
  file: string,
  formerKeys: Buffer[],
): Promise<Omit<Restored, 'id'>> {
  const { engine, keySource, authenticator } = manager
  const { store, queue, clock } = engine
  if (store.vault.fault) throw store.vault.fault
  await refuseOccupied(store.sql)
  const [own, inForce] = [await keySource.read(), await keys.masterKeyId(store.sql)]
  const masterKey = own.find((key) => keyId(key) === inForce) ?? own[0]

  const summary = await withScratch(engine, (scratch) =>
    backups.withBackup({ file, scratch }, { held: [...own, ...formerKeys], masterKey }, async (backup) => {
      const prepared = await backups.prepare(backup.sql, { present: store.sql, admin: ADMIN, now: clock.now() })
      await store.transaction(async (tx) => {
        await refuseOccupied(tx)
        await leases.revokeAll(tx)
        await backup.copyInto(tx)
      })
      return prepared
    }),
  ).catch((error: unknown) => {
    throw error instanceof backups.BadBackupError ? new Refusal('bad_parameters_error', error.message) : error
  })
  store.vault.use(await keys.unwrap(store.sql, own))
  store.managerId = await settings.managerId(store.sql)
  queue.publish('keys')
  authenticator.accountsChanged()
  return summary
}
