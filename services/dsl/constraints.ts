import { isDeepStrictEqual } from 'node:util'
import type { Json } from '../../plugins/sdk/index.ts'
import { asCall } from './functions/calls.ts'
import { own } from './json.ts'
import type { Constraint, Parameter } from './model.ts'
import { allMatch, compilePattern } from './patterns.ts'
import type { Site } from './places.ts'
import type { Problems } from './problems.ts'
import { describe, isMapping, numberOf, plain } from './scalars.ts'
import { fitsPrimitive } from './values.ts'

export interface Operator {
  takes: string
  accepts(argument: Json): boolean
  /** Absent for those that only narrow the manager objects that a form offers. */
  holds?(values: Json[], argument: Json): boolean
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
    holds: (values, pattern) => isString(pattern) && values.every(isString) && allMatch(pattern, values),
  },
  filter_id: { takes: 'a string', accepts: isString },
  deployment_id: { takes: 'a string', accepts: isString },
  labels: { takes: 'a list', accepts: Array.isArray },
  tenants: { takes: 'a list', accepts: Array.isArray },
  name_pattern: { takes: 'a mapping', accepts: isMapping },
}

function allListed(values: Json[], choices: Json): boolean {
  const listed = new Set(Array.isArray(choices) ? choices.map(plain) : [])
  return values
    .map(plain)
    .every((value) => listed.has(value) || [...listed].some((choice) => isDeepStrictEqual(choice, value)))
}

/** Checks an item type and constraints. A message never shows the value, which may be a secret. */
export function checkConstraints(
  value: Json,
  { type, itemType, constraints = [] }: Parameter,
  { owner, site }: { owner: string; site?: Site },
  problems: Pick<Problems, 'report'>,
): void {
  // With an item type, the constraints are on each item.
  const itemised = type === 'list' && itemType !== undefined && Array.isArray(value)
  const values = itemised ? value : [value]
  const misfit = itemised ? values.find((item) => !asCall(item) && !fitsPrimitive(item, itemType)) : undefined
  if (misfit !== undefined) {
    problems.report(
      'wrong-type',
      `each item of ${owner} must be of type ${itemType}, but one is ${describe(misfit)}`,
      site,
    )
  } else if (constraints.length > 0 && values.some((item) => asCall(item))) {
    problems.report('constraint', `${owner} has constraints, so its value cannot be a function`, site)
  } else {
    for (const { operator, argument, errorMessage } of constraints.filter((constraint) => breaks(values, constraint))) {
      const message = `${owner} breaks its constraint ${operator}: ${JSON.stringify(plain(argument))}`
      problems.report('constraint', message, site, errorMessage)
    }
  }
}

function breaks(values: Json[], { operator, argument }: Constraint): boolean {
  return !asCall(argument) && own(OPERATORS, operator)?.holds?.(values, argument) === false
}
