import { hash, randomBytes } from 'node:crypto'
import type { Engine } from '../../engine/engine.ts'
import { Refusal } from '../../engine/refusal.ts'
import { type Sql, tokens } from '../../store/index.ts'

type Grant = Pick<tokens.TokenRecord, 'username' | 'deployment' | 'description' | 'expiresAt'>

export async function issueToken(
  { store, clock }: Engine,
  grant: Grant,
): Promise<tokens.TokenRecord & { value: string }> {
  const [id, secret] = [randomBytes(6).toString('hex'), randomBytes(32).toString('hex')]
  // The secret is random and long, so a fast hash keeps it as well as a slow one would.
  const record = { ...grant, id, secretHash: hash('sha256', secret), createdAt: clock.now() }
  await store.transaction((tx) => tokens.insert(tx, record))
  return { ...record, value: `ctok-${id}-${secret}` }
}

export async function findToken(sql: Sql, value: string): Promise<tokens.TokenRecord | undefined> {
  const [, id, secret = ''] = /^ctok-(\w+)-(\w+)$/.exec(value) ?? []
  const record = id === undefined ? undefined : await tokens.find(sql, id)
  return record?.secretHash === hash('sha256', secret) ? record : undefined
}

const MINUTES: Record<string, number> = { m: 1, h: 60, d: 1440, w: 7 * 1440, mo: 30 * 1440, y: 365 * 1440 }
const LONGEST_MS = 10 * 365 * 1440 * 60_000

/** Reads `+10h`, or a time that is UTC unless it says otherwise. */
export function expiryOf(text: string, now: number): number {
  const [, count, unit = ''] = /^\+?(\d+) ?(mo|[mhdwy])[a-z]*$/i.exec(text.trim()) ?? []
  const time = count ? now + Number(count) * (MINUTES[unit.toLowerCase()] ?? 0) * 60_000 : parseTime(text)
  if (time !== undefined && time > now && time - now <= LONGEST_MS) return time
  throw new Refusal(
    'bad_parameters_error',
    'expiration_date: expected a time within the next ten years, such as +10h, +30d or 2030-01-31 18:00.',
  )
}

export function parseTime(text: string): number | undefined {
  const [, day, clock = '00:00', zone = 'Z'] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:[\d:.]+)(Z|[+-]\d\d:?\d\d)?)?$/.exec(text.trim()) ?? []
  const time = Date.parse(`${day}T${clock}${zone}`)
  return day === undefined || Number.isNaN(time) ? undefined : time
}
