import { type SettingName, setting } from '../settings.ts'
import { CliError } from '../spec.ts'

const UNITS_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }

export function whole(name: SettingName, least: number, most: number): number | undefined {
  const text = setting(name)
  if (text === undefined) return undefined
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text)
  throw new CliError(`${name} must be a whole number from ${least} to ${most}.`)
}

export function isOn(name: SettingName): boolean {
  const text = setting(name) ?? 'false'
  if (/^(true|yes|1|false|no|0)$/i.test(text)) return /^[ty1]/i.test(text)
  throw new CliError(`${name} must be true or false.`)
}

/** In milliseconds. */
export function period(name: SettingName): number | undefined {
  const text = setting(name)?.toLowerCase()
  if (text === undefined) return undefined
  if (text === 'forever') return Number.POSITIVE_INFINITY
  const [, count, unit = ''] = /^([1-9]\d{0,5}) ?([smhd])$/.exec(text) ?? []
  const unitMs = UNITS_MS[unit]
  if (unitMs) return Number(count) * unitMs
  throw new CliError(`${name} must be a period such as 30d or 12h, or forever.`)
}

/** Reads a secret out of the environment, where every script that an operation runs would find it. */
export function takeSecret(name: SettingName): string | undefined {
  const value = setting(name)
  delete process.env[name]
  return value
}

export function takeUrl(name: SettingName, schemes: string[]): string | undefined {
  const url = takeSecret(name)
  if (url === undefined || schemes.some((scheme) => url.startsWith(`${scheme}://`))) return url
  throw new CliError(`${name} must be a URL that starts with ${schemes[0]}://.`)
}

/** Names the setting in whatever goes wrong with reading it. */
export async function blaming<Value>(name: SettingName, read: () => Value | Promise<Value>): Promise<Value> {
  try {
    return await read()
  } catch (error) {
    throw new CliError(`${name}: ${Object(error).message}`)
  }
}
