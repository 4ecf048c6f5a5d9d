import type { Json, JsonObject } from '../../../plugins/sdk/index.ts'
import { own } from '../json.ts'
import type { Problem } from '../model.ts'
import type { Site } from '../places.ts'
import type { Problems } from '../problems.ts'
import { isMapping, kindOf, nameKind, numberOf } from '../scalars.ts'
import { suggest } from '../suggest.ts'
import { DSL_VERSIONS, type Document, document, RAISE_VERSION } from './grammar.ts'
import { qualifyCalls, qualifyReference } from './namespaces.ts'
import type { Rule } from './rules.ts'

interface Reading {
  problems: Problems
  /** The main file's minor DSL version. */
  version: number
  namespace: string | undefined
}

/** Checks a file against the grammar. The result has its namespace applied, and lacks whatever was reported. */
export function conform(file: JsonObject, reading: Reading): Document {
  return conformRecord(file, document, [file], reading)
}

function nameOf([, member]: Site): string {
  if (member === undefined) return 'the file'
  return typeof member === 'number' ? `item ${member + 1}` : `'${member}'`
}

function conformValue(value: Json, rule: Rule, site: Site, reading: Reading): Json | undefined {
  checkVersion(rule, site, reading)
  const flaw = flawOf(value, rule)
  if (flaw) {
    reading.problems.report(flaw.code, `${nameOf(site)} ${flaw.message}`, site, flaw.hint)
    return undefined
  }
  if (typeof value === 'string') return rule.reference ? qualifyReference(value, reading.namespace) : value
  if (rule.fields && isMapping(value)) return conformRecord(value, rule, site, reading)
  if (rule.members && typeof value === 'object' && value !== null) return conformMembers(value, rule.members, reading)
  if (rule.minimum !== undefined && !isMapping(value)) return numberOf(value)
  return reading.namespace ? qualifyCalls(value, reading.namespace, reading.problems.places) : value
}

function checkVersion({ since = 0 }: Rule, site: Site, { version, problems }: Reading): void {
  if (version >= since) return
  const message = `${nameOf(site)} needs ${DSL_VERSIONS[since]}, and this is ${DSL_VERSIONS[version]}`
  problems.report('version', message, [site[0], site[1], 'key'], RAISE_VERSION)
}

/** Why a value does not fit its rule, in words that follow its name. */
function flawOf(value: Json, rule: Rule): Problem | undefined {
  const { kinds, minimum } = rule
  const kind = kindOf(value)
  if (kinds && !kinds.includes(kind)) {
    const message = `must be ${kinds.map(nameKind).join(' or ')}, not ${nameKind(kind)}`
    const quotable = kinds.includes('string') && !['list', 'mapping', 'null'].includes(kind)
    return { code: 'wrong-type', message, hint: quotable ? 'put it in quotes' : undefined }
  }
  if (typeof value === 'string') return flawOfText(value, rule)
  const number = numberOf(value)
  if (minimum === undefined || number === undefined || (number >= minimum && Number.isFinite(number))) return undefined
  return { code: 'invalid-value', message: `must be a number from ${minimum} up, not ${number}` }
}

function flawOfText(text: string, { choices, format }: Rule): Problem | undefined {
  const refusal = (hint: string | undefined): Problem => ({
    code: 'invalid-value',
    message: `cannot be '${text}'`,
    hint,
  })
  if (choices && !choices.includes(text)) return refusal(suggest(text, choices))
  return format && !format.pattern.test(text) ? refusal(`write ${format.name}`) : undefined
}

function conformRecord(written: JsonObject, { fields = {}, required }: Rule, site: Site, reading: Reading): JsonObject {
  const { problems } = reading
  const result: JsonObject = {}
  let changed = false
  for (const key in written) {
    const value = written[key] ?? null
    const rule = own(fields, key)
    if (!rule) {
      const hint = suggest(key, Object.keys(fields))
      problems.report('unknown-key', `unknown key '${key}' in ${nameOf(site)}`, [written, key, 'key'], hint)
    } else if (value !== null || rule.nullable) {
      const conformed = conformValue(value, rule, [written, key], reading)
      if (conformed !== undefined) result[key] = conformed
    }
    changed ||= own(result, key) !== value
  }
  for (const key of required ?? []) {
    if ((written[key] ?? null) === null) problems.report('missing-key', `${nameOf(site)} has no '${key}'`, site)
  }
  return changed ? problems.places.inherit(result, written) : written
}

function conformMembers(written: Json[] | JsonObject, rule: Rule, reading: Reading): Json {
  const { places } = reading.problems
  if (Array.isArray(written)) {
    const items = written.map((item, index) => conformValue(item, rule, [written, index], reading))
    if (items.every((item, index) => item === written[index])) return written
    const sound = items.filter((item) => item !== undefined)
    return places.inherit(sound, written)
  }
  checkNames(written, reading.problems)
  // Its members are mappings too. An empty one stands in for what is absent or faulty, so the name stays known.
  const result: JsonObject = {}
  for (const key in written) result[key] = conformValue(written[key] ?? {}, rule, [written, key], reading) ?? {}
  return places.inherit(result, written)
}

/** Otherwise an input named `no` would silently become one named `false`. */
function checkNames(definitions: JsonObject, problems: Problems): void {
  for (const [name, kind] of problems.places.get(definitions)?.scalarKeys ?? []) {
    const message = `a name must be a string, and '${name}' is ${nameKind(kind)}`
    problems.report('wrong-type', message, [definitions, name, 'key'], 'put it in quotes')
  }
  if (Object.hasOwn(definitions, ''))
    problems.report('invalid-value', 'a name cannot be empty', [definitions, '', 'key'])
}
