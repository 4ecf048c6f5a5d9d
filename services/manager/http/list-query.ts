import { z } from 'zod'
import type { FilterRule } from '../../client/index.ts'
import { flag } from '../../client/schemas/common.ts'
import { Refusal } from '../../engine/refusal.ts'
import { EVERYTHING, type PageRequest, type Rule } from '../../store/index.ts'
import { parseTime } from '../times.ts'

/** The column behind a field. One that does not hold the field's text as it is says how to read a value. */
export type Column = string | { column: string; expected: string; read: (text: string) => string | number | undefined }

/** The fields that a list can be filtered and sorted by. `_search` and `_search_name` name the columns they search. */
export type Columns = Record<string, Column>

export const timeIn = (column: string): Column => ({ column, expected: 'a time', read: parseTime })

export const flagIn = (column: string): Column => ({
  column,
  expected: 'true or false',
  read: (text) => (/^(true|false)$/i.test(text) ? Number(text.toLowerCase() === 'true') : undefined),
})

export const OWNER_COLUMNS: Columns = { tenant_name: 'tenant', created_by: 'createdBy', visibility: 'visibility' }

const LARGEST_PAGE = 10_000

const count = z
  .string()
  .regex(/^\d{1,15}$/, 'expected a whole number from 0 up')
  .transform(Number)

const repeatable = z.union([z.string(), z.array(z.string()).max(500)]).transform((given) => [given].flat())

export const includeQuery = z.object({ _include: z.string().optional() })

export const listQuery = includeQuery
  .extend({
    _size: count.pipe(z.number().max(LARGEST_PAGE, `expected at most ${LARGEST_PAGE}`)).optional(),
    _offset: count.optional(),
    _sort: repeatable.optional(),
    _range: repeatable.optional(),
    _search: z.string().optional(),
    _search_name: z.string().optional(),
    _all_tenants: flag,
    _get_data: flag,
    _get_all_results: flag,
  })
  .catchall(repeatable)

export type ListQuery = {
  [Name in keyof typeof listQuery.shape]?: z.infer<(typeof listQuery.shape)[Name]>
} & Record<string, unknown>

/** Cloudify's clients send these, and they change nothing here. */
const ACCEPTED = ['_include_system_workflows', '_evaluate_functions', '_instance_counts']

function columnOf(columns: Columns, field: string, parameter: string): Exclude<Column, string> {
  const column = Object.hasOwn(columns, field) ? columns[field] : undefined
  if (typeof column === 'string') return { column, expected: 'text', read: (text) => text }
  if (column) return column
  const known = Object.keys(columns).filter((name) => !name.startsWith('_'))
  throw new Refusal(
    'bad_parameters_error',
    `${parameter}: this list has no field '${field}' to go by. It has: ${known.join(', ')}.`,
  )
}

type Operator = Extract<Rule, { column: string }>['operator']

function ruleOn(columns: Columns, field: string, operator: Operator, texts: string[]): Rule {
  const { column, expected, read } = columnOf(columns, field, field)
  const values = texts.map((text) => {
    const value = read(text)
    if (value === undefined) throw new Refusal('bad_parameters_error', `${field}: expected ${expected}.`)
    return value
  })
  return { column, operator, values }
}

export function pageRequestOf(query: ListQuery, columns: Columns): PageRequest {
  const filters = Object.entries(query).filter(
    ([name]) => !Object.hasOwn(listQuery.shape, name) && !ACCEPTED.includes(name),
  )
  const rules = filters.map(([field, values]) => ruleOn(columns, field, 'any_of', values as string[]))
  for (const search of ['_search', '_search_name'] as const) {
    if (query[search]) rules.push(ruleOn(columns, search, 'contains', [query[search]]))
  }
  for (const range of query._range ?? []) {
    const [field = '', from, to] = range.split(',')
    if (from) rules.push(ruleOn(columns, field, 'at_least', [from]))
    if (to) rules.push(ruleOn(columns, field, 'at_most', [to]))
  }
  const sort = (query._sort ?? []).map((order) => ({
    column: columnOf(columns, order.replace(/^[-+]/, ''), '_sort').column,
    descending: order.startsWith('-'),
  }))
  return {
    rules,
    sort,
    offset: query._offset ?? 0,
    size: query._get_all_results ? EVERYTHING.size : (query._size ?? 1000),
  }
}

const LABEL_OPERATORS = ['any_of', 'not_any_of', 'is_not', 'is_null', 'is_not_null'] as const
const TEXT_OPERATORS = [
  'any_of',
  'not_any_of',
  'contains',
  'not_contains',
  'starts_with',
  'ends_with',
  'is_not_empty',
] as const
const VALUELESS = ['is_null', 'is_not_null', 'is_not_empty']

/** A rule of `POST /searches`. */
export function searchRule({ type, key, operator, values }: FilterRule, columns: Columns): Rule {
  const refuse = (why: string): never => {
    throw new Refusal('invalid_filter_rule', `filter_rules: the rule on '${key}' ${why}.`)
  }
  const oneOf = <Known extends string>(known: readonly Known[]): Known =>
    known.find((name) => name === operator) ?? refuse(`needs one of the operators ${known.join(', ')}`)

  const known =
    type === 'label' ? { label: key.toLowerCase(), operator: oneOf(LABEL_OPERATORS) } : oneOf(TEXT_OPERATORS)
  if (VALUELESS.includes(operator) !== (values.length === 0))
    refuse(values.length > 0 ? 'takes no values' : 'needs values')
  if (typeof known === 'object') return { ...known, values }
  return typeof columns[key] === 'string' ? ruleOn(columns, key, known, values) : refuse('names no field of text')
}
