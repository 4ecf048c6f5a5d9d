import { type SelectQueryBuilder, sql as raw } from 'kysely'

/** Columns are named as the query selects them. */
export type PageRequest = {
  /** Each column must equal one of its values. */
  filters: Record<string, (string | number)[]>
  /** The column must contain the text, in any letter case. */
  search?: { column: string; text: string } | undefined
  sort: { column: string; descending: boolean }[]
  offset: number
  size: number
}

export type Page<Item> = { items: Item[]; total: number }

export const EVERYTHING: PageRequest = { filters: {}, sort: [], offset: 0, size: Number.MAX_SAFE_INTEGER }

type Rows<Row> = SelectQueryBuilder<{ listed: Row }, 'listed', object>

/** One page of `listed`, a subquery. Its `tieBreaker` makes the order total, so that pages never overlap. */
export async function paginate<Row>(listed: Rows<Row>, request: PageRequest, tieBreaker: string[]): Promise<Page<Row>> {
  let matching = listed
  for (const [column, values] of Object.entries(request.filters)) {
    matching = matching.where(raw<boolean>`${raw.ref(column)} in (${raw.join(values)})`)
  }
  if (request.search) {
    const pattern = `%${request.search.text.toLowerCase().replaceAll(/[%_!]/g, '!$&')}%`
    matching = matching.where(raw<boolean>`lower(${raw.ref(request.search.column)}) like ${pattern} escape '!'`)
  }

  let ordered = matching
  for (const { column, descending } of request.sort) {
    ordered = ordered.orderBy(raw.ref(column), descending ? 'desc' : 'asc')
  }
  for (const column of tieBreaker) ordered = ordered.orderBy(raw.ref(column))

  const items = (await ordered.selectAll().limit(request.size).offset(request.offset).execute()) as Row[]
  const isLastPage = items.length < request.size && (items.length > 0 || request.offset === 0)
  if (isLastPage) return { items, total: request.offset + items.length }
  const counted = await matching.select(raw<number>`count(*)`.as('total')).executeTakeFirstOrThrow()
  return { items, total: (counted as { total: number }).total }
}
