import { sql as raw } from 'kysely'
import { tooNew, VERSION } from '../../../plugins/sdk/release.ts'
import type { Sql } from '../tables.ts'
import { initial } from './0001-initial.ts'
import { forConsole } from './0002-console.ts'
import { forUpgrades } from './0003-upgrades.ts'
import { type Dialect, WORDINGS, type Wording } from './wording.ts'

/** A store's format is the number of these that it has had. A released migration is never edited. */
const MIGRATIONS: ((wording: Wording) => string[])[] = [initial, forConsole, forUpgrades]

export const STORE_FORMAT = MIGRATIONS.length

/** The first format that names the release that wrote it. */
const SIGNED_SINCE = 3

/** Any number will do, as long as every Slipway process takes the same one. */
const MIGRATION_LOCK = 0x511b

export class NewerStoreError extends Error {}

/** Throws for one that this release cannot read. */
export async function formatOf(sql: Sql): Promise<number> {
  type Row = { format: number; writtenBy?: string | null }
  const [newest] = (await raw<Row>`select * from formats order by format desc`.execute(sql)).rows
  const { format, writtenBy } = newest ?? { format: 0 }
  if (format <= STORE_FORMAT) return format
  throw new NewerStoreError(`The store ${tooNew({ format, readable: STORE_FORMAT, writer: writtenBy ?? undefined })}`)
}

type Options = {
  upTo?: number
  /** Called before a store that is not empty changes. If it throws, nothing does. */
  beforeChange?: ((tx: Sql, format: number) => Promise<void>) | undefined
}

/**
 * Brings a store to the current format in one transaction. Kysely's own migrator uses none on SQLite, where a crash
 * would leave half a schema.
 */
export async function migrate(sql: Sql, dialect: Dialect, options: Options = {}): Promise<void> {
  const { upTo = STORE_FORMAT, beforeChange } = options
  await sql.transaction().execute(async (tx) => {
    if (dialect === 'postgres') await raw`select pg_advisory_xact_lock(${MIGRATION_LOCK})`.execute(tx)
    await raw`create table if not exists formats (format integer primary key)`.execute(tx)
    let format = await formatOf(tx)
    if (format > 0 && format < upTo) await beforeChange?.(tx, format)
    for (const migration of MIGRATIONS.slice(format, upTo)) {
      for (const statement of migration(WORDINGS[dialect])) await raw.raw(statement).execute(tx)
      await raw`insert into formats (format) values (${++format})`.execute(tx)
      if (format >= SIGNED_SINCE)
        await raw`update formats set written_by = ${VERSION} where format = ${format}`.execute(tx)
    }
  })
}
