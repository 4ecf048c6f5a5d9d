import { createCipheriv, createDecipheriv, randomBytes, scryptSync } from 'node:crypto'
import type { Entry } from './secrets-file.ts'
import { CliError } from './spec.ts'

const CIPHER = 'aes-256-gcm'
const FORMAT = 'slipway1'

const keyOf = (passphrase: string, salt: Buffer): Buffer =>
  scryptSync(passphrase.normalize(), salt, 32, { cost: 2 ** 17, maxmem: 2 ** 28 })

/** Each value is bound to its name, so that none can be passed off as another. */
export function encrypt(entries: Entry[], passphrase: string): Entry[] {
  const salt = randomBytes(16)
  const key = keyOf(passphrase, salt)
  return entries.map((entry) => {
    const nonce = randomBytes(12)
    const cipher = createCipheriv(CIPHER, key, nonce).setAAD(Buffer.from(entry.key))
    const sealed = Buffer.concat([cipher.update(JSON.stringify(entry.value)), cipher.final()])
    const parts = [salt, nonce, sealed, cipher.getAuthTag()].map((part) => part.toString('base64'))
    return { ...entry, value: [FORMAT, ...parts].join('.'), encrypted: true }
  })
}

export function decrypt(entries: Entry[], passphrase: string): Entry[] {
  const keys = new Map<string, Buffer>()
  return entries.map((entry) => {
    if (!entry.encrypted) return entry
    const [format, salt = '', ...rest] = typeof entry.value === 'string' ? entry.value.split('.') : []
    if (format !== FORMAT)
      throw new CliError(`${entry.key} was not encrypted by Slipway. From Cloudify, export with --non-encrypted.`)
    const [nonce, sealed, tag] = rest.map((part) => Buffer.from(part, 'base64')) as [Buffer, Buffer, Buffer]
    const key = keys.get(salt) ?? keyOf(passphrase, Buffer.from(salt, 'base64'))
    keys.set(salt, key)
    try {
      const decipher = createDecipheriv(CIPHER, key, nonce, { authTagLength: 16 })
        .setAAD(Buffer.from(entry.key))
        .setAuthTag(tag)
      return {
        ...entry,
        value: JSON.parse(Buffer.concat([decipher.update(sealed), decipher.final()]).toString()),
        encrypted: false,
      }
    } catch {
      throw new CliError(`The passphrase does not open ${entry.key}: it is wrong, or the file was changed.`)
    }
  })
}
