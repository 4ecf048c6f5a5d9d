import type { Json } from '../../../plugins/sdk/index.ts'
import type { Visibility } from '../../client/index.ts'
import { callCommand } from '../call-command.ts'
import { listCommand, VISIBILITY_FLAG } from '../listing.ts'
import { CliError, flag, type Group } from '../spec.ts'
import { secretFromUser } from '../terminal/ask.ts'
import { readUsersText, transfers } from './secrets-transfer.ts'

type Valued = {
  key: string
  secretString?: string
  secretFile?: string
  dict?: boolean
  list?: boolean
  hiddenValue?: boolean
  visibility?: Visibility
}

const VALUE_FLAGS = [
  flag(
    '-s, --secret-string <value>',
    'The value. Other users of this computer can see arguments, so prefer -f or standard input',
  ),
  flag('-f, --secret-file <file>', 'A file that holds the value'),
  flag('--dict', 'The value is a JSON object'),
  flag('--list', 'The value is a JSON array'),
  flag('--hidden-value', 'Only its creator and admins may read or change it'),
  VISIBILITY_FLAG,
]

async function valueOf({ secretString, secretFile, dict, list }: Valued): Promise<Json> {
  if (secretString !== undefined && secretFile) throw new CliError('Give -s or -f, and not both.', 2)
  const text =
    secretString ?? (await (secretFile ? readUsersText(secretFile) : secretFromUser('The value', '-f or -s')))
  if (!dict && !list) return text
  try {
    const value = JSON.parse(text)
    if (typeof value === 'object' && value && Array.isArray(value) === Boolean(list)) return value
  } catch {
    // The parser's message would quote the secret.
  }
  throw new CliError(`With ${list ? '--list' : '--dict'}, the value must be a JSON ${list ? 'array' : 'object'}.`)
}

export const commands: Group = [
  callCommand({
    usage: 'create <key>',
    summary: 'Create a secret. With no -s or -f, its value is asked for or read from standard input',
    flags: [...VALUE_FLAGS, flag('-u, --update-if-exists', 'If it exists, give it this value')],
    examples: [
      'secrets create cfy_password --hidden-value',
      'secrets create ssh_key -f key.pem',
      `secrets create zones -s '["a","b"]' --list`,
    ],
    call: async ({ secrets }, given: Valued & { updateIfExists?: boolean }) =>
      secrets.create(given.key, {
        value: await valueOf(given),
        is_hidden_value: given.hiddenValue,
        visibility: given.visibility,
        update_if_exists: given.updateIfExists,
      }),
    text: ({ key }) => `Stored secret ${key}.`,
  }),
  callCommand({
    usage: 'update <key>',
    summary: 'Change a secret. The next call that needs it uses the new value',
    flags: [...VALUE_FLAGS, flag('--not-hidden-value', 'Any user of the tenant may read it')],
    examples: ['secrets update cfy_password', 'secrets update ssh_key --hidden-value'],
    async call({ secrets }, given: Valued & { notHiddenValue?: boolean }) {
      const settings = {
        is_hidden_value: given.notHiddenValue ? false : given.hiddenValue,
        visibility: given.visibility,
      }
      const keepsValue =
        (given.secretString ?? given.secretFile) === undefined &&
        (settings.is_hidden_value ?? settings.visibility) !== undefined
      return secrets.update(given.key, { ...settings, value: keepsValue ? undefined : await valueOf(given) })
    },
    text: ({ key }) => `Updated secret ${key}.`,
  }),
  listCommand({
    summary: 'List secrets, without their values',
    examples: ['secrets list'],
    sortBy: 'key',
    list: ({ secrets }, query) => secrets.list(query),
    row: (secret) => secret,
    columns: ['key', 'is_hidden_value', 'updated_at', 'visibility', 'tenant_name', 'created_by'],
  }),
  callCommand({
    usage: 'get <key>',
    summary: 'Show a secret, with its value if you may read it',
    examples: ['secrets get cfy_user', 'secrets get cfy_user --json'],
    call: ({ secrets }, { key }: { key: string }) => secrets.get(key),
  }),
  callCommand({
    usage: 'delete <key>',
    summary: 'Delete a secret',
    examples: ['secrets delete ssh_key'],
    call: ({ secrets }, { key }: { key: string }) => secrets.delete(key),
    text: ({ key }) => `Deleted secret ${key}.`,
  }),
  ...transfers,
  callCommand({
    usage: 'rotate-key',
    summary: 'Put the store under a new key, and seal its secrets anew',
    examples: ['secrets rotate-key'],
    call: ({ secrets }) => secrets.rotateKey(),
    text: ({ key_id, resealed }) =>
      `The store is now under key ${key_id}, and ${resealed} values were sealed anew. Back up the new key.`,
  }),
]
