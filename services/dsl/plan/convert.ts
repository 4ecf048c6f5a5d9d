import type { Json, JsonObject } from '../../../plugins/sdk/index.ts'
import { mapValues } from '../json.ts'
import type { Parameter } from '../model.ts'
import { BlueprintError } from '../problems.ts'
import { integer, taggedScalar } from '../scalars.ts'
import { parseYaml } from '../yaml/read.ts'
import { readDecimal, resolveTagged } from '../yaml/resolve.ts'

const CONVERSIONS = new Map<string, (text: string) => Json | undefined>([
  ['integer', (text) => (/^[-+]?\d{1,100}$/.test(text) ? integer(BigInt(text)) : undefined)],
  ['float', readDecimal],
  ['boolean', (text) => resolveTagged('bool', text)],
  ['list', readCollection],
  ['dict', readCollection],
])

/** Reads text, as `-i count=3` gives it, by the declared type. What does not fit is left for the type check. */
export function convert(value: Json, { type = '' }: Pick<Parameter, 'type'>, dataTypes: object): Json {
  const scalar = taggedScalar(value)
  if (scalar?.tag === '$string') return scalar.text
  if (typeof value !== 'string') return value
  return CONVERSIONS.get(Object.hasOwn(dataTypes, type) ? 'dict' : type)?.(value.trim()) ?? value
}

/** For inputs from YAML or JSON, which have their types already: marks the strings that `convert` would change. */
export function keepStrings(inputs: JsonObject): JsonObject {
  const convertible = (text: string): boolean => [...CONVERSIONS.values()].some((read) => read(text) !== undefined)
  return mapValues(inputs, (value) =>
    typeof value === 'string' && convertible(value.trim()) ? { $string: value } : value,
  )
}

function readCollection(text: string): Json | undefined {
  if (!/^[[{]/.test(text)) return undefined
  try {
    return parseYaml({ name: 'input', text })
  } catch (error) {
    if (error instanceof BlueprintError) return undefined
    throw error
  }
}
