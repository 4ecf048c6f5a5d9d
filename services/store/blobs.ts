import { createHash } from 'node:crypto'
import { createReadStream } from 'node:fs'
import { pipeline } from 'node:stream/promises'
import { insertIfNew } from './insert.ts'
import type { Store } from './store.ts'
import type { Sql } from './tables.ts'

/** Small enough that writing one never holds the event loop for long. */
const CHUNK_BYTES = 1024 * 1024

/** A blob lives while a blueprint or a deployment holds it. `holder` is that one's uid. */
export type Hold = { holder: string; digest: string; createdAt: number }

export async function digestOfFile(file: string): Promise<string> {
  const hash = createHash('sha256')
  await pipeline(createReadStream(file, { highWaterMark: CHUNK_BYTES }), hash)
  return hash.digest('hex')
}

/** Stores a file whose digest is `hold.digest`. The hold comes first, so that nothing collects the chunks. */
export async function putFile(store: Store, file: string, hold: Hold): Promise<void> {
  await put(store, () => createReadStream(file, { highWaterMark: CHUNK_BYTES }), hold)
}

export async function putBytes(store: Store, bytes: Buffer, hold: Omit<Hold, 'digest'>): Promise<string> {
  const digest = createHash('sha256').update(bytes).digest('hex')
  const chunks = Array.from({ length: Math.ceil(bytes.length / CHUNK_BYTES) }, (_, position) =>
    bytes.subarray(position * CHUNK_BYTES, (position + 1) * CHUNK_BYTES),
  )
  await put(store, () => chunks, { ...hold, digest })
  return digest
}

async function put(store: Store, chunks: () => AsyncIterable<Buffer> | Buffer[], hold: Hold): Promise<void> {
  const { digest } = hold
  if (await store.transaction((tx) => addHold(tx, hold))) return
  let position = 0
  let size = 0
  for await (const data of chunks()) {
    const chunk = { digest, position: position++, data }
    await store.transaction((tx) => insertIfNew(tx, 'blobChunks', chunk))
    size += data.length
  }
  await store.transaction((tx) => insertIfNew(tx, 'blobs', { digest, size }))
}

/** Says whether the blob is whole already. */
export async function addHold(tx: Sql, hold: Hold): Promise<boolean> {
  await lockCollector(tx)
  await insertIfNew(tx, 'blobHolds', hold)
  return (await sizeOf(tx, hold.digest)) !== undefined
}

/** For a holder of one blob. */
export async function heldBy(sql: Sql, holder: string): Promise<string | undefined> {
  return (await sql.selectFrom('blobHolds').select('digest').where('holder', '=', holder).executeTakeFirst())?.digest
}

export async function sizeOf(sql: Sql, digest: string): Promise<number | undefined> {
  return (await sql.selectFrom('blobs').select('size').where('digest', '=', digest).executeTakeFirst())?.size
}

export async function* read(sql: Sql, digest: string): AsyncIterable<Buffer> {
  let left = await sizeOf(sql, digest)
  if (left === undefined) throw new Error(`The store has no file with digest ${digest}.`)
  for (let position = 0; left > 0; position++) {
    const { data } = await sql
      .selectFrom('blobChunks')
      .select('data')
      .where('digest', '=', digest)
      .where('position', '=', position)
      .executeTakeFirstOrThrow()
    left -= data.length
    yield data
  }
}

/** Drops a holder's holds, and the blobs that no one else holds. */
export async function release(tx: Sql, holder: string): Promise<void> {
  await lockCollector(tx)
  const dropped = await tx.deleteFrom('blobHolds').where('holder', '=', holder).returning('digest').execute()
  for (const { digest } of dropped) {
    if (await tx.selectFrom('blobHolds').select('holder').where('digest', '=', digest).executeTakeFirst()) continue
    await tx.deleteFrom('blobs').where('digest', '=', digest).execute()
    await tx.deleteFrom('blobChunks').where('digest', '=', digest).execute()
  }
}

/** Holders from before `time` that never came to exist: uploads that a crash cut short, or that nobody used. */
export async function abandonedHolders(sql: Sql, time: number): Promise<string[]> {
  const rows = await sql
    .selectFrom('blobHolds')
    .select('holder')
    .distinct()
    .where('createdAt', '<', time)
    .where('holder', 'not in', sql.selectFrom('blueprints').select('uid'))
    .where('holder', 'not in', sql.selectFrom('deployments').select('uid'))
    .where('holder', 'not in', sql.selectFrom('plugins').select('id'))
    .where('holder', 'not in', sql.selectFrom('etcdSnapshots').select('id'))
    .execute()
  return rows.map((row) => row.holder)
}

/** Keeps a new hold from slipping in between the collector's look and its delete. Any fixed row would do. */
async function lockCollector(tx: Sql): Promise<void> {
  await tx.updateTable('settings').set({ name: 'manager_id' }).where('name', '=', 'manager_id').execute()
}
