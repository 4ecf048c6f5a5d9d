import { randomBytes, type ScryptOptions, scrypt, timingSafeEqual } from 'node:crypto'
import { promisify } from 'node:util'

/** 32 MB and about a tenth of a second a guess. Each hash names its own cost, so this can rise. */
const COST = 2 ** 15
const HASH_BYTES = 32

const scryptOf = promisify<string, Buffer, number, ScryptOptions, Buffer>(scrypt)

const derive = (password: string, salt: Buffer, cost: number): Promise<Buffer> =>
  scryptOf(password.normalize(), salt, HASH_BYTES, { cost, maxmem: 256 * cost * 8 })

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16)
  return ['scrypt', COST, salt.toString('base64'), (await derive(password, salt, COST)).toString('base64')].join('$')
}

/** Without a hash it takes as long, so that the time does not tell which users exist. */
export async function verifyPassword(password: string, stored: string | undefined): Promise<boolean> {
  const [, cost = COST, salt = '', hash] = stored?.split('$') ?? []
  const derived = await derive(password, Buffer.from(salt, 'base64'), Number(cost))
  return hash !== undefined && timingSafeEqual(derived, Buffer.from(hash, 'base64'))
}
