import { randomUUID } from 'node:crypto'
import { writeFile } from 'node:fs/promises'
import { Refusal } from '../engine/refusal.ts'
import { blobs } from '../store/index.ts'
import type { Call } from './http/route.ts'

// A staged package waits in the store while its uploader chooses the main file, so it is sent once and any manager can
// go on with it. Housekeeping takes it after an hour.

const holderOf = ({ caller }: Call, id: string): string => `staged ${caller.tenant} ${caller.user} ${id}`

/** Returns its id. */
export async function stage(call: Call, file: string): Promise<string> {
  const { store, clock } = call.engine
  const id = randomUUID()
  const digest = await blobs.digestOfFile(file)
  await blobs.putFile(store, file, { holder: holderOf(call, id), digest, createdAt: clock.now() })
  return id
}

async function digestOf(call: Call, id: string): Promise<string> {
  const digest = await blobs.heldBy(call.engine.store.sql, holderOf(call, id))
  if (digest) return digest
  throw new Refusal('not_found_error', `Package '${id}' was not found. One is kept for an hour: upload it again.`)
}

export async function copyStaged(call: Call, id: string, toFile: string): Promise<void> {
  await writeFile(toFile, blobs.read(call.engine.store.sql, await digestOf(call, id)))
}

export async function unstage(call: Call, id: string): Promise<void> {
  await digestOf(call, id)
  await call.engine.store.transaction((tx) => blobs.release(tx, holderOf(call, id)))
}
