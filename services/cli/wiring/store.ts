import { setTimeout as sleep } from 'node:timers/promises'
import type { Logger } from 'pino'
import { fileOf as snapshotFileOf } from '../../manager/snapshots/files.ts'
import { type keys, type Location, openStore, type Store } from '../../store/index.ts'
import { homeDir } from '../home.ts'
import { CliError } from '../spec.ts'
import { snapshotsDir } from './home.ts'

const LOOK_AGAIN_MS = 2000

class NotMigrated extends Error {}

/** Only a manager migrates a store, so that the backup from before lies where `snapshots list` finds it. */
export async function openStoreAs(
  role: 'manager' | 'worker',
  location: Location,
  masterKeys: keys.MasterKeys,
  log: Logger,
): Promise<Store> {
  function backupFile(format: number): string {
    if (role === 'worker') throw new NotMigrated()
    const time = new Date().toISOString().replaceAll(/[-:]|\..*/g, '')
    const file = snapshotFileOf(snapshotsDir(), `format-${format}-${time}`)
    log.info(`The store is saved as ${file} before it is migrated`)
    return file
  }
  for (let tries = 0; ; tries++) {
    try {
      return await openStore({ ...location, backupFile }, ...masterKeys)
    } catch (error) {
      const where = location.dialect === 'postgres' ? 'at SLIPWAY_DATABASE_URL' : `in ${homeDir()}`
      if (!(error instanceof NotMigrated))
        throw new CliError(`The store ${where} does not open: ${Object(error).message || Object(error).code}`)
      if (tries === 0) log.warn('Waiting for a manager of this release to migrate the store')
      await sleep(LOOK_AGAIN_MS)
    }
  }
}
