import { z } from 'zod'
import type { Listed } from '../../client/index.ts'
import { byId, filterRule, listOf } from '../../client/schemas/common.ts'
import type { Engine } from '../../engine/engine.ts'
import { Refusal } from '../../engine/refusal.ts'
import type { DeploymentRecord, Page, PageRequest, Reach, Rule } from '../../store/index.ts'
import { reachOf } from '../access/guard.ts'
import { seenDeployment } from '../access/ownership.ts'
import { type Columns, includeQuery, type ListQuery, listQuery, pageRequestOf, searchRule } from './list-query.ts'
import { type Call, type Route, route } from './route.ts'

type Shaped<View> = z.ZodType<View> & { shape: object }
type Heading = Pick<Route, 'url' | 'summary' | 'access' | 'audited'>

/** Cuts a view down to the fields that `_include` names. */
function including<View extends object>(schema: Shaped<View>, include: string | undefined): (view: View) => View {
  if (!include) return (view) => view
  const fields = include.split(',')
  const unknown = fields.filter((field) => !Object.hasOwn(schema.shape, field))
  if (unknown.length > 0) {
    const message = `_include: there is no field ${unknown.join(', ')}. There are: ${Object.keys(schema.shape).join(', ')}.`
    throw new Refusal('no_such_include_field_error', message)
  }
  return (view) => Object.fromEntries(fields.map((field) => [field, view[field as keyof View]])) as View
}

export function getRoute<Params, View extends object>(
  definition: Heading & {
    params?: z.ZodType<Params>
    item: Shaped<View>
    read: (call: Call<Params>) => Promise<NoInfer<View>>
  },
): Route {
  const { item, read, ...heading } = definition
  const handle = async (call: Call<Params, z.infer<typeof includeQuery>>): Promise<View> =>
    including(item, call.query._include)(await read(call))
  return route({ method: 'GET', ...heading, query: includeQuery, reply: item, handle })
}

/** What anyone who sees a deployment may read of it. The path names it as `:id`. */
export function deploymentReadRoute<Query, Reply>(
  definition: Pick<Route<unknown, Query, unknown, Reply>, 'url' | 'summary' | 'query' | 'reply'> & {
    read: (engine: Engine, deployment: DeploymentRecord, query: Query) => Promise<NoInfer<Reply>>
  },
): Route {
  const { read, ...heading } = definition
  return route({
    method: 'GET',
    access: 'viewer',
    params: byId,
    ...heading,
    handle: async (call) => read(call.engine, await seenDeployment(call, call.params.id), call.query),
  })
}

type ListCall = Call<unknown, ListQuery>

export type Listing<Row, View> = Heading & {
  item: Shaped<View>
  columns: Columns
  page(call: ListCall, reach: Reach, request: PageRequest): Promise<Page<Row>>
  /** Undefined for a row that has been deleted meanwhile. */
  view(row: Row, call: ListCall): NoInfer<View> | Promise<NoInfer<View> | undefined>
}

async function list<Row, View extends object>(
  listing: Listing<Row, View>,
  call: ListCall,
  rules: Rule[],
): Promise<Listed<View>> {
  const { caller, query } = call
  const cut = including(listing.item, query._include)
  const request = pageRequestOf(query, listing.columns)
  const reach = query._all_tenants ? caller : reachOf(caller)
  const { items: rows, total } = await listing.page(call, reach, { ...request, rules: [...request.rules, ...rules] })
  const items: View[] = []
  for (const row of rows) {
    const view = await listing.view(row, call)
    if (view) items.push(cut(view))
  }
  const size = query._get_all_results ? total : request.size
  return { items, metadata: { pagination: { total, size, offset: request.offset }, filtered: null } }
}

export function listRoute<Row, View extends object>(listing: Listing<Row, View>): Route {
  const { url, summary, access, item } = listing
  const handle = (call: ListCall): Promise<Listed<View>> => list(listing, call, [])
  return route({ method: 'GET', url, summary, access, query: listQuery, reply: listOf(item), handle })
}

/** The same list, by rules on its labels and fields. */
export function searchRoute<Row, View extends object>(listing: Listing<Row, View>): Route {
  return route({
    method: 'POST',
    url: listing.url.replace(/[^/]+$/, 'searches/$&'),
    summary: listing.summary.replace('List', 'Search'),
    access: listing.access,
    audited: false,
    query: listQuery,
    body: z.object({ filter_rules: z.array(filterRule).max(20).nullish() }),
    reply: listOf(listing.item),
    handle: (call) =>
      list(
        listing,
        call,
        (call.body.filter_rules ?? []).map((rule) => searchRule(rule, listing.columns)),
      ),
  })
}

/** A page of what is not in a table. Only equality and `_search` are known here. */
export function pageOf<Row extends Record<string, unknown>>(
  rows: Row[],
  { rules, sort, offset, size }: PageRequest,
): Page<Row> {
  const matches = (row: Row, rule: Rule): boolean => {
    const text = String('column' in rule && row[rule.column])
    if (rule.operator === 'contains') return text.toLowerCase().includes(String(rule.values[0]).toLowerCase())
    if (rule.operator === 'any_of') return rule.values.some((value) => value === text)
    throw new Refusal('bad_parameters_error', '_range: this list has no field with a range.')
  }
  const matching = rows.filter((row) => rules.every((rule) => matches(row, rule)))
  for (const { column, descending } of sort.toReversed()) {
    matching.sort((a, b) => String(a[column]).localeCompare(String(b[column])) * (descending ? -1 : 1))
  }
  return { items: matching.slice(offset, offset + size), total: matching.length }
}
