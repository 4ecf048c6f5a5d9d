import { type RawBuilder, sql as raw, type SelectQueryBuilder } from 'kysely'

type Value = string | number

/** A rule on a label needs the listed rows to have a `uid`. Text is matched in any letter case. */
export type Rule =
  | {
      column: string
      operator:
        | 'any_of'
        | 'not_any_of'
        | 'contains'
        | 'not_contains'
        | 'starts_with'
        | 'ends_with'
        | 'at_least'
        | 'at_most'
        | 'is_not_empty'
      values: Value[]
    }
  | { label: string; operator: 'any_of' | 'not_any_of' | 'is_not' | 'is_null' | 'is_not_null'; values: string[] }

/** Columns are named as the query selects them. */
export type PageRequest = {
  rules: Rule[]
  sort: { column: string; descending: boolean }[]
  offset: number
  size: number
}

export type Page<Item> = { items: Item[]; total: number }

export const EVERYTHING: PageRequest = { rules: [], sort: [], offset: 0, size: Number.MAX_SAFE_INTEGER }

/** The same request, for only the rows that have one of these values. */
export function narrowed(request: PageRequest, column: string, values: string[]): PageRequest {
  return { ...request, rules: [...request.rules, { column, operator: 'any_of', values }] }
}

type Rows<Row> = SelectQueryBuilder<{ listed: Row }, 'listed', object>
type Condition = RawBuilder<boolean>

function onColumn({ column, operator, values }: Extract<Rule, { column: string }>): Condition {
  const field = raw.ref(`listed.${column}`)
  const like = (before: string, after: string): Condition => {
    const patterns = values.map((value) => before + String(value).toLowerCase().replaceAll(/[%_!]/g, '!$&') + after)
    return raw`(${raw.join(
      patterns.map((pattern) => raw`lower(${field}) like ${pattern} escape '!'`),
      raw` or `,
    )})`
  }
  const conditions: Record<typeof operator, () => Condition> = {
    any_of: () => raw`${field} in (${raw.join(values)})`,
    not_any_of: () => raw`${field} not in (${raw.join(values)})`,
    contains: () => like('%', '%'),
    not_contains: () => raw`not ${like('%', '%')}`,
    starts_with: () => like('', '%'),
    ends_with: () => like('%', ''),
    at_least: () => raw`${field} >= ${values[0]}`,
    at_most: () => raw`${field} <= ${values[0]}`,
    is_not_empty: () => raw`${field} <> ''`,
  }
  return conditions[operator]()
}

function onLabel({ label, operator, values }: Extract<Rule, { label: string }>): Condition {
  const labelled = raw`select 1 from labels where labels.owner = listed.uid and labels.key = ${label}`
  const withValue = (): Condition => raw`exists (${labelled} and labels.value in (${raw.join(values)}))`
  const conditions: Record<typeof operator, () => Condition> = {
    any_of: withValue,
    not_any_of: () => raw`(exists (${labelled}) and not ${withValue()})`,
    is_not: () => raw`not ${withValue()}`,
    is_null: () => raw`not exists (${labelled})`,
    is_not_null: () => raw`exists (${labelled})`,
  }
  return conditions[operator]()
}

/** One page of `listed`, a subquery. Its `tieBreaker` makes the order total, so that pages never overlap. */
export async function paginate<Row>(listed: Rows<Row>, request: PageRequest, tieBreaker: string[]): Promise<Page<Row>> {
  let matching = listed
  for (const rule of request.rules) matching = matching.where('label' in rule ? onLabel(rule) : onColumn(rule))

  // Ties go the way of the last column asked for, so that an index can be read backwards.
  const descending = request.sort.at(-1)?.descending ?? false
  const ties = tieBreaker.filter((column) => !request.sort.some((order) => order.column === column))
  let ordered = matching
  for (const order of [...request.sort, ...ties.map((column) => ({ column, descending }))]) {
    ordered = ordered.orderBy(raw.ref(order.column), order.descending ? 'desc' : 'asc')
  }

  const items = (await ordered.selectAll().limit(request.size).offset(request.offset).execute()) as Row[]
  const isLastPage = items.length < request.size && (items.length > 0 || request.offset === 0)
  if (isLastPage) return { items, total: request.offset + items.length }
  const counted = await matching.select(raw<number>`count(*)`.as('total')).executeTakeFirstOrThrow()
  return { items, total: (counted as { total: number }).total }
}
