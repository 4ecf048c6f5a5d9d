import { createCipheriv, createDecipheriv, hash, randomBytes } from 'node:crypto'
import type { Json } from '../../plugins/sdk/index.ts'

const CIPHER = 'aes-256-gcm'
const NONCE_BYTES = 12
const TAG_BYTES = 16

export const KEY_BYTES = 32

export const keyId = (key: Buffer): string => hash('sha256', key).slice(0, 12)

export class MissingKeyError extends Error {
  constructor(id: string) {
    super(
      `This process lacks the key that seals the store's secrets (${id}). Set SLIPWAY_SECRET_KEY to the content of ` +
        "secret.key in the first manager's SLIPWAY_HOME.",
    )
  }
}

/** Keys, the last of which seals; or the id of the master key that they cannot be had without. */
export type Keyring = { keys: Buffer[] } | { missing: string }

export const keyIdOf = (sealed: string): string => sealed.slice(0, sealed.indexOf('.'))

/** Seals values as `<key id>.<base64 of nonce, ciphertext and tag>`. */
export class Vault {
  readonly #keys = new Map<string, Buffer>()
  #sealingKeyId = ''

  constructor(keyring: Keyring) {
    this.use(keyring)
  }

  /** Takes up the keys after a rotation. Without them it stops sealing: it would use a key that is retired. */
  use(keyring: Keyring): void {
    this.learn(keyring)
    this.#sealingKeyId = 'missing' in keyring ? keyring.missing : (keyring.keys.map(keyId).at(-1) ?? '')
  }

  /** Opens with these keys from now on, and seals as before. */
  learn(keyring: Keyring): void {
    if ('keys' in keyring) for (const key of keyring.keys) this.#keys.set(keyId(key), key)
  }

  /** Why this vault cannot seal, if it cannot. */
  get fault(): Error | undefined {
    return this.#keys.has(this.#sealingKeyId) ? undefined : new MissingKeyError(this.#sealingKeyId)
  }

  seal(value: Json): string {
    const nonce = randomBytes(NONCE_BYTES)
    const cipher = createCipheriv(CIPHER, this.#key(this.#sealingKeyId), nonce)
    const parts = [nonce, cipher.update(JSON.stringify(value), 'utf8'), cipher.final(), cipher.getAuthTag()]
    return `${this.#sealingKeyId}.${Buffer.concat(parts).toString('base64')}`
  }

  open(sealed: string): Json {
    const [id = '', body = ''] = sealed.split('.')
    const bytes = Buffer.from(body, 'base64')
    const decipher = createDecipheriv(CIPHER, this.#key(id), bytes.subarray(0, NONCE_BYTES), {
      authTagLength: TAG_BYTES,
    })
    decipher.setAuthTag(bytes.subarray(-TAG_BYTES))
    const plain = Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()])
    return JSON.parse(plain.toString())
  }

  #key(id: string): Buffer {
    const key = this.#keys.get(id)
    if (!key) throw this.fault ?? new MissingKeyError(id)
    return key
  }
}
