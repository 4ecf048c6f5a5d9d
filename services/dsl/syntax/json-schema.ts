import type { Json, JsonObject } from '../../../plugins/sdk/index.ts'
import { SIGNATURES } from '../functions/calls.ts'
import { mapValues } from '../json.ts'
import type { Kind } from '../scalars.ts'
import { DSL_VERSIONS, document } from './grammar.ts'
import type { Rule } from './rules.ts'

const JSON_TYPES: Partial<Record<Kind, string>> = { float: 'number', list: 'array', mapping: 'object' }
const ANY_VALUE = { $ref: '#/definitions/value' }

/** The grammar as a JSON Schema, from which editors complete and check blueprints. */
export function blueprintSchema(): JsonObject {
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'Slipway blueprint',
    ...schemaOf(document, false),
    definitions: { value: valueSchema() },
  }
}

/** Any value. It refuses nothing, and is there for the editor to offer the functions at every depth. */
function valueSchema(): JsonObject {
  const functions = mapValues(SIGNATURES, ({ form }) => ({ description: `Takes ${form}.`, allOf: [ANY_VALUE] }))
  return { properties: functions, additionalProperties: ANY_VALUE, items: ANY_VALUE }
}

function schemaOf(rule: Rule, mayBeEmpty: boolean): JsonObject {
  const schema: JsonObject = {}
  const description = [rule.about, rule.since && `Since ${DSL_VERSIONS[rule.since]}.`].filter(Boolean).join(' ')
  if (description) schema.description = description
  if (!rule.kinds) return { ...schema, allOf: [ANY_VALUE] }
  const types: Json[] = [...rule.kinds.map((kind) => JSON_TYPES[kind] ?? kind), ...(mayBeEmpty ? ['null'] : [])]
  if (rule.choices) schema.anyOf = [{ enum: [...rule.choices] }, { not: { type: 'string' } }]
  if (rule.format) schema.pattern = rule.format.pattern.source
  if (rule.minimum !== undefined) schema.minimum = rule.minimum
  return { type: types.length === 1 ? (types[0] ?? null) : types, ...schema, ...membersOf(rule) }
}

function membersOf({ kinds, fields, required = [], members }: Rule): JsonObject {
  if (members) {
    if (kinds?.includes('list')) return { items: schemaOf(members, false) }
    return { additionalProperties: schemaOf(members, !members.required?.length) }
  }
  if (!fields) return kinds?.includes('mapping') ? { allOf: [ANY_VALUE] } : {}
  const properties = mapValues(fields, (field, name) => schemaOf(field, !required.includes(name)))
  return { properties, ...(required.length > 0 && { required: [...required] }), additionalProperties: false }
}
