import type { Json } from '../../../plugins/sdk/index.ts'
import { float, integer } from '../scalars.ts'

// YAML 1.1 as Cloudify reads it, which is not quite the standard: `y` and `n` are strings, and so is `1e3`.

const spellings = (...words: string[]): string[] =>
  words.flatMap((word) => [word, word.toUpperCase(), word.charAt(0).toUpperCase() + word.slice(1)])

const WORDS = new Map<string, Json>([
  ...spellings('true', 'yes', 'on').map((word) => [word, true] as const),
  ...spellings('false', 'no', 'off').map((word) => [word, false] as const),
  ...spellings('null', '~', '').map((word) => [word, null] as const),
])

const INTEGER = /^[-+]?(?:0b[01_]+|0x[\da-fA-F_]+|0[0-7_]*|[1-9][\d_]*(?::[0-5]?\d)*)$/
const FLOAT = /^(?:(?:[-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)(?:[eE][-+]\d+)?|[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*)$/
const NOT_FINITE = /^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/
const DATE = /^\d{4}-\d\d-\d\d$/
const TIME =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:[ \t]*(Z|([-+])(\d\d?)(?::(\d\d))?))?$/
/** Converting digits takes quadratic time, and no one means more than these as a number. */
const LONGEST_NUMBER = 1000

/** The value of a scalar written without quotes or a tag. */
export function resolvePlain(text: string): Json {
  const word = text.length <= 5 ? WORDS.get(text) : undefined
  if (word !== undefined) return word
  if (text.charAt(0) > '9' || text.length > LONGEST_NUMBER) return text
  return readInteger(text) ?? readFloat(text) ?? readTimestamp(text) ?? text
}

/** The value of a scalar under a tag such as `!!int`. Undefined if the tag is unknown, or the text does not fit it. */
export function resolveTagged(tag: string, text: string): Json | undefined {
  if (tag === 'str' || tag === 'binary') return text
  if (tag === 'null') return null
  if (text.length > LONGEST_NUMBER) return undefined
  if (tag === 'int') return readInteger(text)
  if (tag === 'float') return readFloat(text) ?? readDecimal(text)
  if (tag === 'timestamp') return readTimestamp(text)
  return tag === 'bool' ? (WORDS.get(text.toLowerCase()) ?? undefined) : undefined
}

/** A number as people type it: decimal even with a leading zero, and with any exponent. */
export function readDecimal(text: string): Json | undefined {
  return /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i.test(text) ? float(Number(text)) : undefined
}

function readInteger(text: string): Json | undefined {
  if (!INTEGER.test(text)) return undefined
  const digits = text.replace(/[-+_]/g, '').replace(/^0(?=\d)/, '0o')
  if (digits === '0b' || digits === '0x') return undefined
  const magnitude = digits.split(':').reduce((sum, part) => sum * 60n + BigInt(part), 0n)
  return integer(text.startsWith('-') ? -magnitude : magnitude)
}

function readFloat(text: string): Json | undefined {
  const sign = text.startsWith('-') ? -1 : 1
  if (NOT_FINITE.test(text)) return float(/inf/i.test(text) ? sign * Infinity : NaN)
  if (!FLOAT.test(text)) return undefined
  const parts = text.replace(/^[-+]|_/g, '').split(':')
  return float(sign * parts.reduce((sum, part) => sum * 60 + Number(part), 0))
}

function readTimestamp(text: string): Json | undefined {
  if (DATE.test(text)) return { $timestamp: text }
  const match = TIME.exec(text)
  if (!match) return undefined
  const two = (group: number): string => (match[group] ?? '').padStart(2, '0')
  const microseconds = (match[7] ?? '').slice(0, 6).padEnd(6, '0')
  const fraction = Number(microseconds) > 0 ? `.${microseconds}` : ''
  const zone = match[8] ? `${match[9] ?? '+'}${two(10)}:${two(11)}` : ''
  return { $timestamp: `${match[1]}-${two(2)}-${two(3)}T${two(4)}:${two(5)}:${two(6)}${fraction}${zone}` }
}
