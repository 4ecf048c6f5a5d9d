import type { Client, Visibility } from '../client/index.ts'
import { callCommand } from './call-command.ts'
import { parseLabels } from './labels.ts'
import { VISIBILITY_FLAG } from './listing.ts'
import { CliError, type Group } from './spec.ts'
import { table } from './terminal/output.ts'

type Kind = 'blueprints' | 'deployments'
type Label = { key: string; value: string }
type Given = { action: string; operands: string[] }

async function relabel(client: Client, kind: Kind, { action, operands }: Given): Promise<Label[]> {
  const [id = '', text] = operands.toReversed()
  if (!['list', 'add', 'delete'].includes(action) || operands.length !== (action === 'list' ? 1 : 2)) {
    throw new CliError('Write `labels list ID`, `labels add KEY:VALUE,... ID` or `labels delete KEY[:VALUE] ID`.', 2)
  }
  const { labels } = await client[kind].get(id)
  if (text === undefined) return labels
  const isDoomed = ({ key, value }: Label): boolean =>
    action === 'delete' && text.split(',').some((one) => one === key || one === `${key}:${value}`)
  const kept = labels.filter((label) => !isDoomed(label)).map(({ key, value }) => ({ [key]: value }))
  return (await client[kind].setLabels(id, [...kept, ...(action === 'add' ? parseLabels(text) : [])])).labels
}

/** What blueprints and deployments have in common. */
export const labelledCommands = (kind: Kind): Group => [
  callCommand({
    usage: 'labels <action> <operands...>',
    summary: 'List, add or delete labels',
    examples: [
      `${kind} labels add env:prod,team:web hello`,
      `${kind} labels list hello`,
      `${kind} labels delete team hello`,
    ],
    call: (client, given: Given) => relabel(client, kind, given),
    text: (labels) => table(labels, ['key', 'value']),
  }),
  callCommand({
    usage: 'set-visibility <id>',
    summary: 'Widen who sees it',
    flags: [{ ...VISIBILITY_FLAG, help: 'Who sees it', required: true }],
    examples: [`${kind} set-visibility hello -l global`],
    call: (client, { id, visibility }: { id: string; visibility: Visibility }): Promise<object> =>
      client[kind].setVisibility(id, visibility),
    text: (_item, { id, visibility }) => `The visibility of ${id} is ${visibility}.`,
  }),
]
