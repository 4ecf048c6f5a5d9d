import { createReadStream } from 'node:fs'
import { open } from 'node:fs/promises'
import { join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { createGunzip } from 'node:zlib'
import { sql as raw } from 'kysely'
import { connect } from '../connect.ts'
import * as keys from '../keys.ts'
import { formatOf, migrate, NewerStoreError } from '../migrations/index.ts'
import type { Sql } from '../tables.ts'
import { clearTables, copyTables, tablesOf } from './copy.ts'

/** Nothing is wrong with the store that it was to go into. */
export class BadBackupError extends Error {}

/** A backup that has been checked, and brought to the current format and to its new store's master key. */
export interface OpenBackup {
  readonly sql: Sql
  /** Replaces all that a store holds. */
  copyInto(tx: Sql): Promise<void>
}

export type Keys = { held: keys.MasterKeys; masterKey: Buffer }

async function unpack(file: string, database: string): Promise<Sql> {
  let sql: Sql | undefined
  try {
    const output = await open(database, 'w', 0o600)
    await pipeline(createReadStream(file), createGunzip(), output.createWriteStream())
    sql = (await connect({ dialect: 'sqlite', file: database })).sql
    await formatOf(sql)
    const [verdict] = (await raw<{ quickCheck: string }>`pragma quick_check(1)`.execute(sql)).rows
    if (verdict?.quickCheck !== 'ok') throw new Error(verdict?.quickCheck)
    return sql
  } catch (error) {
    await sql?.destroy()
    const { message, syscall, code } = error as NodeJS.ErrnoException
    if (syscall) throw error
    if (error instanceof NewerStoreError) throw new BadBackupError(message.replace('The store', 'The snapshot'))
    const fault = code === 'Z_BUF_ERROR' ? 'is cut off' : `is damaged, or is not Slipway's (${message})`
    throw new BadBackupError(`The snapshot ${fault}. Nothing was changed. Copy it again from where it was made.`)
  }
}

/** `scratch` is an empty folder. Whatever is wrong with the backup is found before `work` starts. */
export async function withBackup<Result>(
  { file, scratch }: { file: string; scratch: string },
  { held, masterKey }: Keys,
  work: (backup: OpenBackup) => Promise<Result>,
): Promise<Result> {
  const sql = await unpack(file, join(scratch, 'backup.db'))
  try {
    const keyring = await keys.unwrap(sql, held)
    if ('missing' in keyring) {
      throw new BadBackupError(
        `The snapshot's secrets are sealed with the key ${keyring.missing}, which this manager was not given. Nothing ` +
          "was changed. Give the former manager's secret.key with --key-file.",
      )
    }
    await migrate(sql, 'sqlite')
    await keys.rewrap(sql, keyring.keys, masterKey)
    const tables = await tablesOf(sql)
    return await work({
      sql,
      async copyInto(tx) {
        await clearTables(tables, tx)
        await copyTables(tables, { sql, dialect: 'sqlite' }, tx)
      },
    })
  } finally {
    await sql.destroy()
  }
}
