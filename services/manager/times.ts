import { Refusal } from '../engine/refusal.ts'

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

export const iso = (time: number): string => new Date(time).toISOString()
