import { z } from 'zod'
import type { Event, Progress } from '../../client/index.ts'
import { CLOUDIFY_API, SLIPWAY_API } from '../../client/paths.ts'
import { byId } from '../../client/schemas/common.ts'
import { event, progress } from '../../client/schemas/executions.ts'
import { followExecution } from '../../engine/follow.ts'
import { Refusal } from '../../engine/refusal.ts'
import {
  type EventRecord,
  events,
  listings,
  maySee,
  type Page,
  type PageRequest,
  type Reach,
  type Rule,
  type Sql,
} from '../../store/index.ts'
import { seenExecution } from '../access/ownership.ts'
import { timeIn } from '../http/list-query.ts'
import { listRoute } from '../http/reads.ts'
import { type Call, type Route, route, signalOf } from '../http/route.ts'
import { iso } from '../times.ts'
import { executionView } from '../views/executions.ts'

const LOG = 'log'

function eventView(row: listings.ListedEvent): Event {
  const { type, level, message, sequence, instanceId, targetId, operation } = row
  const time = iso(row.at)
  return {
    type: type === LOG ? 'cloudify_log' : 'cloudify_event',
    event_type: type === LOG ? null : type,
    level,
    message,
    timestamp: time,
    reported_timestamp: time,
    sequence,
    execution_id: row.execution,
    workflow_id: row.workflow,
    deployment_id: row.deploymentId,
    blueprint_id: row.blueprintId,
    node_name: row.nodeId,
    node_instance_id: instanceId,
    operation,
    source_id: targetId && instanceId,
    target_id: targetId,
    error_causes: null,
  }
}

const within =
  ({ id, workflow, deploymentId, blueprintId }: listings.ListedExecution) =>
  (record: EventRecord): listings.ListedEvent => ({ execution: id, workflow, deploymentId, blueprintId, ...record })

/** Cloudify's `type` is whether ours is `log`, and its `message` is a search. */
function translated(rule: Rule): Rule[] {
  if ('label' in rule) return [rule]
  if (rule.column === 'message')
    return [{ ...rule, operator: 'contains', values: rule.values.map((text) => String(text).replaceAll(/^%|%$/g, '')) }]
  if (rule.column !== 'kind') return [rule]
  if (new Set(rule.values).size === 2) return []
  return [{ column: 'type', operator: rule.values[0] === LOG ? 'any_of' : 'not_any_of', values: [LOG] }]
}

/**
 * Clients page through a running execution by offset, so its events come in the order in which they were stored,
 * whatever the clocks of its workers said. Their numbers then give any page, and the total, with no scan.
 */
async function page(sql: Sql, reach: Reach, asked: PageRequest): Promise<Page<listings.ListedEvent>> {
  if (asked.sort.some(({ column }) => column === 'kind'))
    throw new Refusal('bad_parameters_error', '_sort: use event_type, not type.')
  const rules = asked.rules.flatMap(translated)
  const ofOne = rules.find(
    (rule) => 'column' in rule && rule.column === 'execution' && rule.operator === 'any_of' && rule.values.length === 1,
  )
  if (!ofOne || asked.sort.some(({ column }) => column !== 'at'))
    return listings.events(sql, reach, { ...asked, rules })

  const descending = asked.sort[0]?.descending ?? false
  if (rules.length > 1)
    return listings.events(sql, reach, { ...asked, rules, sort: [{ column: 'sequence', descending }] })
  const execution = await listings.execution(sql, String(ofOne.values[0]))
  if (!execution || !maySee(reach, { ...execution, createdBy: execution.deploymentCreator }))
    return { items: [], total: 0 }
  const total = await events.count(sql, execution.id)
  const size = Math.min(asked.size, total - asked.offset)
  if (size <= 0) return { items: [], total }
  const records = await events.from(sql, execution.id, descending ? total - asked.offset - size : asked.offset, size)
  return { items: (descending ? records.reverse() : records).map(within(execution)), total }
}

async function* follow(call: Call, execution: listings.ListedExecution, from: number): AsyncIterable<Progress> {
  const listed = within(execution)
  for await (const news of followExecution(call.engine, execution.id, from, signalOf(call))) {
    if ('events' in news) yield { events: news.events.map((record) => eventView(listed(record))) }
    else if ('ended' in news) yield { ended: executionView(await seenExecution(call, execution.id)) }
    else yield news
  }
}

const KINDS: Record<string, string> = { cloudify_event: 'event', cloudify_log: LOG }

export const eventRoutes: Route[] = [
  listRoute({
    url: `${CLOUDIFY_API}/events`,
    summary: 'List events',
    access: 'viewer',
    item: event,
    columns: {
      _search: 'message',
      execution_id: 'execution',
      deployment_id: 'deploymentId',
      blueprint_id: 'blueprintId',
      workflow_id: 'workflow',
      node_id: 'nodeId',
      node_name: 'nodeId',
      node_instance_id: 'instanceId',
      operation: 'operation',
      type: {
        column: 'kind',
        expected: 'cloudify_event or cloudify_log',
        read: (text) => (Object.hasOwn(KINDS, text) ? KINDS[text] : undefined),
      },
      event_type: 'type',
      level: 'level',
      message: 'message',
      timestamp: timeIn('at'),
      '@timestamp': timeIn('at'),
      reported_timestamp: timeIn('at'),
    },
    page: ({ engine }, reach, request) => page(engine.store.sql, reach, request),
    view: eventView,
  }),
  route({
    method: 'GET',
    url: `${SLIPWAY_API}/executions/:id/events`,
    summary: "Follow an execution's events to its end",
    access: 'viewer',
    params: byId,
    query: z.object({
      from: z.coerce
        .number()
        .int()
        .min(0)
        .max(2 ** 31 - 1)
        .default(0),
    }),
    reply: progress,
    stream: 'lines',
    handle: async (call) => follow(call, await seenExecution(call, call.params.id), call.query.from),
  }),
]
