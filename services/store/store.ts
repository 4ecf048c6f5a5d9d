import { randomBytes } from 'node:crypto'
import { writeBackup } from './backups/create.ts'
import { connect, type Location } from './connect.ts'
import { groupCommits, type Transact } from './group-commit.ts'
import * as keys from './keys.ts'
import { migrate } from './migrations/index.ts'
import * as settings from './settings.ts'
import type { Sql } from './tables.ts'
import { Vault } from './vault.ts'

export const DEFAULT_TENANT = 'default_tenant'

export interface Store {
  /** For reading. Inside a transaction, use its `tx`: SQLite has one connection, and this would wait for it. */
  readonly sql: Sql
  /** Every write goes through here. */
  readonly transaction: Transact
  readonly vault: Vault
  readonly location: Location
  /** Marks every cloud resource that this store's managers make. A restore changes it. */
  managerId: string
  close(): Promise<void>
}

export class StoreFullError extends Error {
  constructor(location: Location, cause: unknown) {
    const disk = location.dialect === 'sqlite' ? `The disk that holds ${location.file}` : "The database's disk"
    super(`${disk} is full. Nothing is lost: free some space, and work goes on.`, { cause })
  }
}

const DISK_FULL_CODES: unknown[] = ['SQLITE_FULL', 'SQLITE_IOERR_SHMSIZE', '53100']

/** `backupFile` names where a store of an earlier format is saved before it is migrated. */
export type Opening = Location & { backupFile?: (format: number) => string }

/** A new store takes the first of the master keys. One that exists takes whichever it was last given. */
export async function openStore({ backupFile, ...location }: Opening, ...masterKeys: keys.MasterKeys): Promise<Store> {
  const { sql, dialect } = await connect(location)

  const syncsAFile = location.dialect === 'sqlite' && location.file !== ':memory:'
  const commit: Transact = syncsAFile ? groupCommits(sql) : (work) => sql.transaction().execute(work)
  const transaction: Transact = async (work) => {
    try {
      return await commit(work)
    } catch (error) {
      throw DISK_FULL_CODES.includes(Object(error).code) ? new StoreFullError(location, error) : error
    }
  }

  try {
    await migrate(sql, dialect, {
      beforeChange: backupFile && ((tx, format) => writeBackup({ sql: tx, dialect }, backupFile(format))),
    })
    await transaction((tx) => initialise(tx, masterKeys))
    const managerId = await settings.managerId(sql)
    const vault = new Vault(await keys.unwrap(sql, masterKeys))
    return { sql, transaction, vault, location, managerId, close: () => sql.destroy() }
  } catch (error) {
    await sql.destroy()
    throw error
  }
}

async function initialise(tx: Sql, [masterKey]: keys.MasterKeys): Promise<void> {
  if (!(await settings.claimManagerId(tx, randomBytes(8).toString('hex')))) return
  await tx.insertInto('tenants').values({ name: DEFAULT_TENANT, createdAt: Date.now() }).execute()
  await keys.addDataKey(tx, masterKey, Date.now())
}
