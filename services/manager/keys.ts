import { randomBytes } from 'node:crypto'
import type { Rotation } from '../client/index.ts'
import type { Engine } from '../engine/engine.ts'
import { changes } from '../engine/queue/changes.ts'
import { messageOf, Refusal } from '../engine/refusal.ts'
import { KEY_BYTES, keyId, keys } from '../store/index.ts'

/** Where a process has its master keys from. */
export interface KeySource {
  read(): Promise<keys.MasterKeys>
  /** Durably. Absent where an operator hands out the keys, or where other processes need them too. */
  write?(masterKeys: keys.MasterKeys): Promise<void>
}

const HOW_TO_ROTATE =
  'This manager cannot replace its key by itself. Make one with `openssl rand -base64 32`, restart every manager and ' +
  'worker with SLIPWAY_SECRET_KEY=NEW,OLD, and run this again. After that the old key can go.'

let lastRotation: Promise<unknown> = Promise.resolve()

/** One at a time, since each writes the key file twice. */
export function rotateKey(engine: Engine, source: KeySource): Promise<Rotation> {
  const rotation = lastRotation.then(() => rotate(engine, source))
  lastRotation = rotation.catch(() => {})
  return rotation
}

async function rotate({ store, clock, queue }: Engine, source: KeySource): Promise<Rotation> {
  const held = await source.read()
  const masterKeys: keys.MasterKeys = source.write ? [randomBytes(KEY_BYTES), ...held] : held
  const [next] = masterKeys
  if (store.vault.fault) throw store.vault.fault
  if (keyId(next) === (await keys.masterKeyId(store.sql))) throw new Refusal('illegal_action_error', HOW_TO_ROTATE)

  // Both keys are on disk while the store changes over, so a crash at any point leaves one that opens it.
  await source.write?.(masterKeys)
  const resealed = await store.transaction(async (tx) => {
    const count = await keys.rotate(tx, masterKeys, clock.now())
    // Before the commit, so that no read finds a value whose key is not here yet.
    store.vault.learn(await keys.unwrap(tx, masterKeys))
    return count
  })
  store.vault.use(await keys.unwrap(store.sql, masterKeys))
  await source.write?.([next])
  queue.publish('keys')
  return { key_id: keyId(next), resealed }
}

/** Takes up the keys of a rotation that another process made. */
export async function followKeys(engine: Engine, source: KeySource, signal: AbortSignal): Promise<void> {
  const { store, log } = engine
  for await (const _ of changes(engine, 'keys', signal)) {
    try {
      store.vault.use(await keys.unwrap(store.sql, await source.read()))
    } catch (error) {
      log.debug(`The keys could not be read again: ${messageOf(error)}`)
    }
  }
}
