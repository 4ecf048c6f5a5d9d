import type { Client, FilterRule, Listed, Query } from '../client/index.ts'
import { parseRule } from './labels.ts'
import { type Flag, flag, type Spec } from './spec.ts'
import { table } from './terminal/output.ts'

type ListOptions = {
  sortBy?: string
  descending?: boolean
  allTenants?: boolean
  search?: string
  getData?: boolean
  paginationOffset?: number
  paginationSize?: number
  labelsRule?: string[]
  attrsRule?: string[]
}

export const PAGE_FLAGS: Flag[] = [
  flag('-o, --pagination-offset <count>', 'Skip this many', { whole: true }),
  flag('-s, --pagination-size <count>', 'List at most this many (default: 1000)', { whole: true }),
]

const LIST_FLAGS: Flag[] = [
  flag('--sort-by <field>', 'Sort by this field'),
  flag('--descending', 'Sort in descending order'),
  flag('--search <text>', 'Only those whose name has this text'),
  flag('-a, --all-tenants', 'From every tenant that you are in'),
  ...PAGE_FLAGS,
]

export const RULE_FLAGS: Flag[] = [
  flag('--labels-rule <rule>', 'Such as env=prod, env!=[dev,test] or "env is null"', { repeats: true }),
  flag('--attrs-rule <rule>', 'Such as "created_by=ann" or "id starts-with web"', { repeats: true }),
]

export const VISIBILITY_FLAG = flag('-l, --visibility <visibility>', 'Who sees it (default: tenant)', {
  choices: ['private', 'tenant', 'global'],
})

export const labelsAsText = <Item extends { labels: { key: string; value: string }[] }>(
  item: Item,
): Omit<Item, 'labels'> & { labels: string } => ({
  ...item,
  labels: item.labels.map(({ key, value }) => `${key}:${value}`).join(','),
})

/** The values of a list's own flags. */
type Filters = Record<string, string | undefined>

type Listing<Item, Row> = Pick<Spec, 'summary' | 'examples' | 'flags'> & {
  sortBy: string
  columns: (keyof NoInfer<Row> & string)[]
  list(client: Client, query: Query, filters: Filters, rules: FilterRule[]): Promise<Listed<Item>>
  /** What is printed of an item, with --json too. */
  row(item: Item): Row
}

export function listCommand<Item, Row extends Record<string, unknown>>(listing: Listing<Item, Row>): Spec {
  const { summary, examples, flags = [] } = listing
  return {
    usage: 'list',
    summary,
    examples,
    flags: [...flags, ...LIST_FLAGS],
    async run(given: Filters & ListOptions, session) {
      const query = {
        _sort: `${given.descending ? '-' : ''}${given.sortBy ?? listing.sortBy}`,
        _search: given.search,
        _all_tenants: given.allTenants,
        _get_data: given.getData,
        _offset: given.paginationOffset,
        _size: given.paginationSize,
      }
      const rules = [
        ...(given.labelsRule ?? []).map((rule) => parseRule(rule, 'label')),
        ...(given.attrsRule ?? []).map((rule) => parseRule(rule, 'attribute')),
      ]
      const { items, metadata } = await listing.list(await session.client(), query, given, rules)
      const rows = items.map((item) => listing.row(item))
      session.out.result(rows, table(rows, listing.columns))
      const { total, offset } = metadata.pagination
      if (offset + rows.length < total)
        session.out.notice(`That is ${rows.length} of ${total}. For the next, add -o ${offset + rows.length}.`)
    },
  }
}
