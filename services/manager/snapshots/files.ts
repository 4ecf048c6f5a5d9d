import { randomBytes } from 'node:crypto'
import { createReadStream } from 'node:fs'
import { open, readdir, rename, rm, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import type { Snapshot } from '../../client/index.ts'
import { found } from '../../engine/refusal.ts'

const SUFFIX = '.db.gz'

const unlessMissing = (error: NodeJS.ErrnoException): undefined => {
  if (error.code !== 'ENOENT') throw error
  return undefined
}

export const fileOf = (folder: string, id: string): string => join(folder, id + SUFFIX)

export async function findSnapshot(folder: string, id: string): Promise<Snapshot | undefined> {
  const file = await stat(fileOf(folder, id)).catch(unlessMissing)
  return file && { id, created_at: file.mtime.toISOString(), size: file.size, status: 'created' }
}

export async function getSnapshot(folder: string, id: string): Promise<Snapshot> {
  return found(await findSnapshot(folder, id), 'Snapshot', id)
}

export async function listSnapshots(folder: string): Promise<Snapshot[]> {
  const names = (await readdir(folder).catch(unlessMissing)) ?? []
  const ids = names.filter((name) => name.endsWith(SUFFIX)).map((name) => name.slice(0, -SUFFIX.length))
  return (await Promise.all(ids.map((id) => findSnapshot(folder, id)))).filter((one) => one !== undefined)
}

/** Copies a file in as a snapshot, whole or not at all. */
export async function keepSnapshot(source: string, target: string): Promise<void> {
  const draft = `${target}.${randomBytes(4).toString('hex')}.draft`
  try {
    const output = await open(draft, 'w', 0o600)
    await pipeline(createReadStream(source), output.createWriteStream({ flush: true }))
    await rename(draft, target)
  } finally {
    await rm(draft, { force: true })
  }
}
