import type { Json, JsonObject } from '../../plugins/sdk/index.ts'
import { isObject, mapMembers, own } from './json.ts'

/**
 * YAML has scalars that JSON lacks. Each travels as a mapping from one of these tags to its text:
 * - `$timestamp`: a date or a time, in ISO 8601;
 * - `$int`: an integer beyond 2^53;
 * - `$float`: `inf`, `-inf`, `nan`, or a whole number such as `2.0`, which `concat` must not shorten to `2`;
 * - `$string`: an input that was quoted on purpose, and so is not converted to its declared type.
 */
const TAG_KINDS = { $timestamp: 'timestamp', $int: 'integer', $float: 'float', $string: 'string' } as const

type Tag = keyof typeof TAG_KINDS

export type Kind = 'null' | 'boolean' | 'integer' | 'float' | 'string' | 'timestamp' | 'list' | 'mapping'

export function taggedScalar(value: Json): { tag: Tag; text: string } | undefined {
  if (!isObject(value)) return undefined
  for (const key in value) {
    const text = value[key]
    const tagged = typeof text === 'string' && Object.hasOwn(TAG_KINDS, key) && Object.keys(value).length === 1
    return tagged ? { tag: key as Tag, text } : undefined
  }
  return undefined
}

export function kindOf(value: Json): Kind {
  if (typeof value === 'string') return 'string'
  if (typeof value === 'boolean') return 'boolean'
  if (typeof value === 'number') return Number.isInteger(value) ? 'integer' : 'float'
  if (value === null) return 'null'
  if (Array.isArray(value)) return 'list'
  const scalar = taggedScalar(value)
  return scalar ? TAG_KINDS[scalar.tag] : 'mapping'
}

export function isMapping(value: Json | undefined): value is JsonObject {
  return isObject(value) && !taggedScalar(value)
}

const KIND_NAMES: Record<Kind, string> = {
  null: 'empty',
  boolean: 'a boolean',
  integer: 'an integer',
  float: 'a decimal number',
  string: 'a string',
  timestamp: 'a date',
  list: 'a list',
  mapping: 'a mapping',
}

export function nameKind(kind: Kind): string {
  return KIND_NAMES[kind]
}

/** Says what a value is without showing it: it may be a secret. */
export function describe(value: Json): string {
  return KIND_NAMES[kindOf(value)]
}

export function float(number: number): Json {
  if (Number.isNaN(number)) return { $float: 'nan' }
  if (!Number.isFinite(number)) return { $float: number > 0 ? 'inf' : '-inf' }
  if (!Number.isInteger(number)) return number
  return { $float: Math.abs(number) < 1e16 ? number.toFixed(1) : number.toExponential() }
}

export function integer(number: bigint): Json {
  return Number.isSafeInteger(Number(number)) ? Number(number) : { $int: String(number) }
}

export function numberOf(value: Json): number | undefined {
  if (typeof value === 'number') return value
  const scalar = taggedScalar(value)
  if (scalar?.tag !== '$int' && scalar?.tag !== '$float') return undefined
  return own({ inf: Infinity, '-inf': -Infinity }, scalar.text) ?? Number(scalar.text)
}

/** Replaces every tagged scalar in a value by what `untag` makes of it. */
export function mapScalars(value: Json, untag: (tag: Tag, text: string) => Json): Json {
  if (typeof value !== 'object' || value === null) return value
  const scalar = taggedScalar(value)
  return scalar ? untag(scalar.tag, scalar.text) : mapMembers(value, (member) => mapScalars(member, untag))
}

/** A value without tags: a whole float becomes a number, and whatever else JSON cannot hold becomes its text. */
export function plain(value: Json): Json {
  return mapScalars(value, (tag, text) => (tag === '$float' && Number.isFinite(Number(text)) ? Number(text) : text))
}
