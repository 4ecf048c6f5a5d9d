import { randomBytes } from 'node:crypto'
import type { Sql } from './tables.ts'
import { KEY_BYTES, type Keyring, keyId, keyIdOf, Vault } from './vault.ts'

// Values are sealed with data keys, which the database holds wrapped in a master key that it never holds. No data key
// is ever dropped, so a rotation cannot strand a value that a running process seals meanwhile.

export type MasterKeys = [Buffer, ...Buffer[]]

/** Each is base64 or hex. Undefined for anything else. */
export function parse(text: string): MasterKeys | undefined {
  const decode = (word: string): Buffer => Buffer.from(word, /^[\da-f]{64}$/i.test(word) ? 'hex' : 'base64')
  const [first, ...others] = text
    .split(/[\s,]+/)
    .filter(Boolean)
    .map(decode)
  return first && [first, ...others].every((key) => key.length === KEY_BYTES) ? [first, ...others] : undefined
}

const wrap = (key: Buffer, masterKey: Buffer): string => new Vault({ keys: [masterKey] }).seal(key.toString('base64'))

export async function addDataKey(tx: Sql, masterKey: Buffer, createdAt: number): Promise<Buffer> {
  const key = randomBytes(KEY_BYTES)
  await tx
    .insertInto('dataKeys')
    .values({ id: keyId(key), wrapped: wrap(key, masterKey), createdAt })
    .execute()
  return key
}

/** The id of the master key that the store is under. */
export async function masterKeyId(sql: Sql): Promise<string> {
  return keyIdOf((await sql.selectFrom('dataKeys').select('wrapped').limit(1).executeTakeFirstOrThrow()).wrapped)
}

export async function unwrap(sql: Sql, masterKeys: MasterKeys): Promise<Keyring> {
  const rows = await sql.selectFrom('dataKeys').select('wrapped').orderBy('createdAt').execute()
  const held = masterKeys.map(keyId)
  const missing = rows.map(({ wrapped }) => keyIdOf(wrapped)).find((id) => !held.includes(id))
  if (missing) return { missing }
  const master = new Vault({ keys: masterKeys })
  return { keys: rows.map(({ wrapped }) => Buffer.from(master.open(wrapped) as string, 'base64')) }
}

export async function rewrap(tx: Sql, dataKeys: Buffer[], masterKey: Buffer): Promise<void> {
  for (const key of dataKeys) {
    await tx
      .updateTable('dataKeys')
      .set({ wrapped: wrap(key, masterKey) })
      .where('id', '=', keyId(key))
      .execute()
  }
}

/** Puts the store under the first master key, and seals secrets and kept values with a new data key. Counts them. */
export async function rotate(tx: Sql, masterKeys: MasterKeys, now: number): Promise<number> {
  // An update that changes nothing, to lock out a second rotation.
  const ages = await tx
    .updateTable('dataKeys')
    .set((column) => ({ createdAt: column.ref('createdAt') }))
    .returning('createdAt')
    .execute()
  const keyring = await unwrap(tx, masterKeys)
  const vault = new Vault(keyring)
  if ('missing' in keyring) throw vault.fault
  await rewrap(tx, keyring.keys, masterKeys[0])
  // The newest seals, whatever this computer's clock says.
  const createdAt = Math.max(now, ...ages.map((row) => row.createdAt + 1))
  vault.use({ keys: [await addDataKey(tx, masterKeys[0], createdAt)] })
  return reseal(tx, (sealed) => vault.seal(vault.open(sealed)))
}

/** Each write names the value that it replaces, so that a newer one is never overwritten. */
async function reseal(tx: Sql, anew: (sealed: string) => string): Promise<number> {
  const secrets = await tx.selectFrom('secrets').select(['tenant', 'key', 'sealed']).execute()
  for (const secret of secrets) {
    await tx
      .updateTable('secrets')
      .set({ sealed: anew(secret.sealed) })
      .where((column) => column.and(secret))
      .execute()
  }
  const kept = await tx.selectFrom('keptValues').select(['scope', 'name', 'sealed']).execute()
  for (const value of kept) {
    await tx
      .updateTable('keptValues')
      .set({ sealed: anew(value.sealed) })
      .where((column) => column.and(value))
      .execute()
  }
  return secrets.length + kept.length
}
