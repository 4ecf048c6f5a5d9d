import type { Json } from '../../plugins/sdk/index.ts'
import type { Visibility } from '../client/index.ts'
import { CliError } from './spec.ts'

// No message here quotes the file: any part of it may be a secret.

/** As `cfy secrets export` writes one. */
export type Entry = {
  key: string
  value: Json
  tenant_name?: string
  visibility?: Visibility
  is_hidden_value?: boolean
  encrypted?: boolean
}

const NAME = /^[a-z][\w.-]{0,255}$/i

type Fault = (why: string) => CliError

/** A value is taken as it stands, `#` and `=` included. One in quotes may go on over the following lines. */
function valueFrom(rest: string, following: Iterator<[number, string]>, fault: Fault): string {
  const start = rest.trimStart()
  const quote = /^["']/.exec(start)?.[0]
  if (!quote && /\s#/.test(rest))
    throw fault('a comment needs a line of its own. If the # is part of the value, put the value in quotes.')
  if (!quote) return start.trimEnd()
  let value = start.slice(1)
  if (!value.trimEnd().endsWith(quote) && value.includes(quote))
    throw fault('the value goes on after its closing quote.')
  for (let line = value; !line.trimEnd().endsWith(quote); value += `\n${line}`) {
    const next = following.next()
    if (next.done) throw fault('the quote that opens the value is never closed.')
    line = next.value[1]
  }
  return value.trimEnd().slice(0, -1)
}

function parseLines(text: string, file: string): Entry[] {
  const lines = text.split(/\r\n?|\n/).entries()
  const entries = new Map<string, Entry>()
  for (const [at, line] of lines) {
    if (/^\s*(#|$)/.test(line)) continue
    const fault: Fault = (why) => new CliError(`${file}:${at + 1}: ${why}`)
    const equals = line.indexOf('=')
    const key = line
      .slice(0, Math.max(0, equals))
      .trim()
      .replace(/^export\s+/, '')
    if (!NAME.test(key))
      throw fault('expected name=value, where the name is a letter, then letters, digits, "-", "." and "_".')
    if (entries.has(key)) throw fault(`${key} is given twice.`)
    entries.set(key, { key, value: valueFrom(line.slice(equals + 1), lines, fault) })
  }
  return [...entries.values()]
}

function parseJson(text: string, file: string): Entry[] {
  let parsed: Json
  try {
    parsed = JSON.parse(text)
  } catch {
    throw new CliError(`${file} starts as JSON does, and is not JSON.`)
  }
  const entries: Entry[] = Array.isArray(parsed)
    ? parsed.map(Object)
    : Object.entries(Object(parsed)).map(([key, value]) => ({ key, value: value as Json }))
  const wrong = entries.findIndex(({ key, value }) => typeof key !== 'string' || !NAME.test(key) || value === undefined)
  if (wrong >= 0)
    throw new CliError(`${file}: secret number ${wrong + 1} needs a key that starts with a letter, and a value.`)
  return entries
}

/** Reads a filled-in secrets.example, an export, or a JSON object from name to value. */
export const parseSecrets = (text: string, file: string): Entry[] =>
  (/^\s*[[{]/.test(text) ? parseJson : parseLines)(text, file)
