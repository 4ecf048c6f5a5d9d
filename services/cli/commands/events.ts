import type { Event, Query } from '../../client/index.ts'
import { EVENT_FLAGS, follow } from '../follow.ts'
import { PAGE_FLAGS } from '../listing.ts'
import { CliError, flag, type Group, type Spec, tolerated } from '../spec.ts'
import { printEvents, type Shown } from '../terminal/events.ts'

type Given = Shown & {
  execution?: string
  executionId?: string
  tail?: boolean
  from?: string
  to?: string
  before?: string
  node?: string
  operation?: string
  paginationOffset?: number
  paginationSize?: number
}

const PAGE = 5000

const MINUTES: Record<string, number> = { minute: 1, hour: 60, day: 1440, week: 10_080, month: 43_200, year: 525_600 }

function timeAgo(text: string): string {
  const [, count, unit = ''] = /^(\d{1,5}) *([a-z]+?)s?(?: ago)?$/i.exec(text.trim()) ?? []
  const minutes = MINUTES[unit.toLowerCase()]
  if (!minutes) throw new CliError('--before takes an age, such as "2 hours" or "3 days".')
  return new Date(Date.now() - Number(count) * minutes * 60_000).toISOString()
}

function queryOf(id: string, { from, to, before, node, operation, logs }: Given): Query {
  const until = before ? timeAgo(before) : to
  return {
    execution_id: id,
    node_id: node,
    operation,
    type: logs === false ? 'cloudify_event' : undefined,
    _range: from || until ? `@timestamp,${from ?? ''},${until ?? ''}` : undefined,
  }
}

const list: Spec<Given> = {
  usage: 'list [execution]',
  summary: "Print an execution's events; with --json, one a line",
  flags: [
    flag('--tail', 'Follow it to its end, and exit with 1 unless it succeeds'),
    flag('--from <time>', 'From this time on, in UTC'),
    flag('--to <time>', 'Up to this time, in UTC'),
    flag('--before <age>', 'Older than this, such as "2 hours"'),
    flag('--node <id>', "Only this node's"),
    flag('--operation <name>', "Only this operation's, by its full name"),
    ...EVENT_FLAGS,
    ...PAGE_FLAGS.map((one) => ({ ...one, help: one.help.replace(/ \(.*/, '') })),
    tolerated('-e, --execution-id <id>'),
  ],
  examples: ['events list EXECUTION --tail', 'events list EXECUTION --node web --json'],
  async run(given, session) {
    const id = given.execution ?? given.executionId
    if (!id) throw new CliError('Name the execution. `slipway executions list` has their ids.', 2)
    const shown = { ...given, jsonOutput: given.jsonOutput || session.out.modes.json }
    if (given.tail) {
      if (given.from || given.to || given.before) throw new CliError('--tail takes no --from, --to or --before.', 2)
      const isWanted = ({ node_name, operation }: Event): boolean =>
        (given.node ?? node_name) === node_name && (given.operation ?? operation) === operation
      return (await follow(session, id, shown, isWanted)).status === 'terminated' ? 0 : 1
    }

    const { events, executions } = await session.client()
    await executions.get(id, { _include: 'id' })
    const query = queryOf(id, given)
    let offset = given.paginationOffset ?? 0
    for (let end = offset + (given.paginationSize ?? Infinity); offset < end; offset += PAGE) {
      const { items, metadata } = await events.list({ ...query, _offset: offset, _size: Math.min(PAGE, end - offset) })
      printEvents(session.out, items, shown)
      end = Math.min(end, metadata.pagination.total)
    }
    return 0
  },
}

export const commands: Group = [list]
