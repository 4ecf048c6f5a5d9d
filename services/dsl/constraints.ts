import type { Json } from '../../plugins/sdk/index.ts'
import { asCall } from './functions/calls.ts'
import { isObject, own } from './json.ts'
import type { Budget } from './limits.ts'
import type { Parameter } from './model.ts'
import { allMatch, compilePattern } from './patterns.ts'
import type { Site } from './places.ts'
import type { Problems } from './problems.ts'
import { describe, isMapping, numberOf, plain } from './scalars.ts'
import { fitsPrimitive } from './values.ts'

interface Operator {
  takes: string
  accepts(argument: Json): boolean
  /** Absent for those that only narrow the manager objects that a form offers. */
  holds?(values: Json[], argument: Json, budget: Budget): boolean
}

const isNumber = (value: Json): boolean => numberOf(value) !== undefined
const isString = (value: Json): value is string => typeof value === 'string'
/** NaN fails every comparison. */
const magnitude = (value: Json): number => numberOf(value) ?? NaN

function lengthOf(value: Json): number {
  if (isString(value)) return Array.from(value).length
  return Array.isArray(value) || isMapping(value) ? Object.keys(value).length : NaN
}

function comparison(measure: (value: Json) => number, test: (measured: number, bound: number) => boolean): Operator {
  return {
    takes: 'a number',
    accepts: isNumber,
    holds: (values, bound) => values.every((value) => test(measure(value), magnitude(bound))),
  }
}

export const OPERATORS: Readonly<Record<string, Operator>> = {
  equal: comparison(magnitude, (value, bound) => value === bound),
  greater_than: comparison(magnitude, (value, bound) => value > bound),
  greater_or_equal: comparison(magnitude, (value, bound) => value >= bound),
  less_than: comparison(magnitude, (value, bound) => value < bound),
  less_or_equal: comparison(magnitude, (value, bound) => value <= bound),
  length: comparison(lengthOf, (length, bound) => length === bound),
  min_length: comparison(lengthOf, (length, bound) => length >= bound),
  max_length: comparison(lengthOf, (length, bound) => length <= bound),
  in_range: {
    takes: 'a list of two numbers',
    accepts: (range) => Array.isArray(range) && range.length === 2 && range.every(isNumber),
    holds: (values, range) => {
      const [low = NaN, high = NaN] = Array.isArray(range) ? range.map(magnitude) : []
      return values.map(magnitude).every((value) => low <= value && value <= high)
    },
  },
  valid_values: { takes: 'a list', accepts: Array.isArray, holds: allListed },
  pattern: {
    takes: 'a regular expression',
    accepts: (pattern) => isString(pattern) && compilePattern(pattern) !== undefined,
    holds: (values, pattern, budget) =>
      isString(pattern) && values.every(isString) && allMatch(pattern, values, budget),
  },
  filter_id: { takes: 'a string', accepts: isString },
  deployment_id: { takes: 'a string', accepts: isString },
  labels: { takes: 'a list', accepts: Array.isArray },
  tenants: { takes: 'a list', accepts: Array.isArray },
  name_pattern: { takes: 'a mapping', accepts: isMapping },
}

function allListed(values: Json[], choices: Json): boolean {
  const listed = new Set(Array.isArray(choices) ? choices.map(fingerprint) : [])
  return values.every((value) => listed.has(fingerprint(value)))
}

/** The same text for equal values, whatever the order of their keys. */
function fingerprint(value: Json): string {
  return JSON.stringify(plain(value), (_, member: Json) =>
    isObject(member) ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => (a < b ? -1 : 1))) : member,
  )
}

/** Checks an item type and constraints. A message never shows the value, which may be a secret. */
export function checkConstraints(
  value: Json,
  { type, itemType, constraints = [] }: Parameter,
  { owner, site }: { owner: string; site?: Site },
  { problems, budget }: { problems: Pick<Problems, 'report'>; budget: Budget },
): void {
  // With an item type, the constraints are on each item.
  const itemised = type === 'list' && itemType !== undefined && Array.isArray(value)
  const values = itemised ? value : [value]
  const misfit = itemised ? values.find((item) => !asCall(item) && !fitsPrimitive(item, itemType)) : undefined
  if (misfit !== undefined) {
    const message = `each item of ${owner} must be of type ${itemType}, but one is ${describe(misfit)}`
    return problems.report('wrong-type', message, site)
  }
  if (constraints.length > 0 && values.some(asCall)) {
    return problems.report('constraint', `${owner} has constraints, so its value cannot be a function`, site)
  }
  for (const { operator, argument, errorMessage } of constraints) {
    budget.spendOn(value, `the constraints of ${owner}`)
    if (asCall(argument) || own(OPERATORS, operator)?.holds?.(values, argument, budget) !== false) continue
    const message = `${owner} breaks its constraint ${operator}: ${JSON.stringify(plain(argument))}`
    problems.report('constraint', message, site, errorMessage)
  }
}
