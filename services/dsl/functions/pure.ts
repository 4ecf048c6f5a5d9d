import type { Json, JsonObject } from '../../../plugins/sdk/index.ts'
import { EXPANDED_SIZE, LIMITS, overLimit } from '../limits.ts'
import { taggedScalar } from '../scalars.ts'
import { argumentList, type Call, CallFault, type FunctionName } from './calls.ts'

// The functions of their arguments alone. Cloudify is written in Python, and their results are Python's.

/** Each is called with arguments that its signature has accepted, and that are not calls. */
const PURE_FUNCTIONS: Partial<Record<FunctionName, (args: never) => Json>> = {
  concat,
  merge: (mappings: JsonObject[]) => Object.fromEntries(mappings.flatMap((mapping) => Object.entries(mapping))),
  string_find: find,
  string_replace: replace,
  string_split: split,
  string_lower: ([text]: [string]) => text.toLowerCase(),
  string_upper: ([text]: [string]) => text.toUpperCase(),
}

export function isPure(name: FunctionName): boolean {
  return Object.hasOwn(PURE_FUNCTIONS, name)
}

export function applyPure(call: Call): Json {
  return PURE_FUNCTIONS[call.name]?.(argumentList(call) as never) ?? null
}

function checkLength(length: number, name: FunctionName): void {
  if (length > LIMITS.expandedSize) throw overLimit(`the result of ${name} is past the limit of ${EXPANDED_SIZE}`)
}

function concat(parts: Json[]): string {
  const texts = parts.map((part) => (typeof part === 'string' ? part : pythonText(part)))
  checkLength(
    texts.reduce((sum, text) => sum + text.length, 0),
    'concat',
  )
  return texts.join('')
}

function pythonText(value: Json): string {
  if (value === null) return 'None'
  if (typeof value === 'boolean') return value ? 'True' : 'False'
  if (typeof value === 'string') return pythonQuoted(value)
  if (typeof value === 'number') {
    const tiny = value !== 0 && Math.abs(value) < 1e-4
    return tiny ? value.toExponential().replace(/e-(\d)$/, 'e-0$1') : String(value)
  }
  if (Array.isArray(value)) return `[${value.map(pythonText).join(', ')}]`
  const scalar = taggedScalar(value)
  if (scalar) return scalar.tag === '$timestamp' ? scalar.text.replace('T', ' ') : scalar.text
  const pairs = Object.entries(value).map(([key, member]) => `${pythonQuoted(key)}: ${pythonText(member)}`)
  return `{${pairs.join(', ')}}`
}

function pythonQuoted(text: string): string {
  const escaped = JSON.stringify(text).slice(1, -1).replaceAll('\\"', '"')
  return text.includes("'") && !text.includes('"') ? `"${escaped}"` : `'${escaped.replaceAll("'", "\\'")}'`
}

/** In characters, not UTF-16 units. */
function find([text, part]: [string, string]): number {
  const at = text.indexOf(part)
  return at < 0 ? -1 : Array.from(text.slice(0, at)).length
}

function replace([text, old, replacement, count = -1]: [string, string, string, number?]): string {
  const pieces = old === '' ? ['', ...Array.from(text), ''] : text.split(old)
  const replaced = count < 0 ? pieces.length - 1 : Math.min(count, pieces.length - 1)
  checkLength(text.length + replaced * replacement.length, 'string_replace')
  return [pieces.slice(0, replaced + 1).join(replacement), ...pieces.slice(replaced + 1)].join(old)
}

function split([text, separator, index]: [string, string, number?]): Json {
  if (separator === '') throw new CallFault('string_split needs a separator that is not empty')
  const pieces = text.split(separator)
  const result = index === undefined ? pieces : pieces.at(index)
  if (result === undefined) throw new CallFault(`string_split has no piece ${index}: there are ${pieces.length}`)
  return result
}
