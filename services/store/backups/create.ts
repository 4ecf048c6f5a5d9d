import { randomBytes } from 'node:crypto'
import { createReadStream } from 'node:fs'
import { mkdir, open, rename, rm, writeFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { createGzip } from 'node:zlib'
import { allowPauses, connect, type Location } from '../connect.ts'
import { formatOf, migrate } from '../migrations/index.ts'
import { copyTables, type End, tablesOf } from './copy.ts'

// A backup is a gzipped SQLite store, whatever it was taken of. Its secrets stay sealed, and it holds no master key.

/** Writes what one transaction sees. The file is whole and on disk, or is not there. */
export async function writeBackup(source: End, file: string): Promise<void> {
  const draft = `${file}.${randomBytes(4).toString('hex')}`
  const [database, packed] = [`${draft}.db`, `${draft}.draft`]
  await allowPauses(source.sql, source.dialect)
  await mkdir(dirname(file), { recursive: true, mode: 0o700 })
  try {
    await writeFile(database, '', { mode: 0o600 })
    const { sql } = await connect({ dialect: 'sqlite', file: database })
    try {
      await migrate(sql, 'sqlite', { upTo: await formatOf(source.sql) })
      await sql.transaction().execute(async (tx) => copyTables(await tablesOf(tx), source, tx))
    } finally {
      await sql.destroy()
    }
    const output = await open(packed, 'w', 0o600)
    await pipeline(createReadStream(database), createGzip(), output.createWriteStream({ flush: true }))
    await rename(packed, file)
  } finally {
    for (const leftover of [database, packed]) await rm(leftover, { force: true })
  }
}

/** On a connection of its own, so that the store's users go on meanwhile. */
export async function createBackup(location: Location, file: string): Promise<void> {
  const { sql, dialect } = await connect(location)
  const reading = dialect === 'postgres' ? sql.transaction().setIsolationLevel('repeatable read') : sql.transaction()
  await reading.execute((tx) => writeBackup({ sql: tx, dialect }, file)).finally(() => sql.destroy())
}
