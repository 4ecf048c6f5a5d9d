import { callCommand } from '../call-command.ts'
import { listCommand } from '../listing.ts'
import { flag, type Group, type Spec } from '../spec.ts'

const create: Spec<{ expiry?: string; description?: string; cluster?: string }> = {
  usage: 'create',
  summary: 'Create a token, and print its value, this once',
  flags: [
    flag('-e, --expiry <time>', 'Such as +10h, +30d or "2030-01-31 18:00" in UTC (default: +90d)'),
    flag('-d, --description <text>', 'What it is for'),
    flag('--cluster <deployment>', "Make it good only for this cluster's provider"),
  ],
  examples: ['tokens create -e +10h -d ci', 'tokens create --cluster kube'],
  async run({ expiry, description, cluster }, session) {
    const token = await (await session.client()).tokens.create({ description, expiration_date: expiry }, cluster)
    session.out.result(token, token.value)
    if (!session.out.modes.json)
      session.out.notice(`Token ${token.id} expires at ${token.expiration_date}. It is not shown again.`)
  },
}

export const commands: Group = [
  create,
  listCommand({
    summary: 'List tokens',
    examples: ['tokens list'],
    sortBy: 'created_at',
    list: ({ tokens }, query) => tokens.list(query),
    row: (token) => token,
    columns: ['id', 'username', 'description', 'expiration_date'],
  }),
  callCommand({
    usage: 'get <id>',
    summary: 'Show a token, without its value',
    examples: ['tokens get TOKEN'],
    call: ({ tokens }, { id }: { id: string }) => tokens.get(id),
  }),
  callCommand({
    usage: 'delete <id>',
    summary: 'End a token',
    examples: ['tokens delete TOKEN'],
    call: ({ tokens }, { id }: { id: string }) => tokens.delete(id),
    text: ({ id }) => `Deleted token ${id}.`,
  }),
]
