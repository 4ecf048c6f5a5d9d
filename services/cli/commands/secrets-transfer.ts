import { readFile } from 'node:fs/promises'
import { type Client, unless } from '../../client/index.ts'
import { writeForUser } from '../private-file.ts'
import { decrypt, encrypt } from '../secrets-cipher.ts'
import { type Entry, parseSecrets } from '../secrets-file.ts'
import type { Session } from '../session.ts'
import { CliError, flag, type Group, type Spec, tolerated } from '../spec.ts'
import { secretFromUser } from '../terminal/ask.ts'
import { requireFile } from '../upload.ts'

const MOST_BYTES = 8 * 2 ** 20
const SHORTEST_PASSPHRASE = 8

const PASSPHRASE_FLAG = flag('-p, --passphrase <passphrase>', 'Left out, it is asked for or read from standard input')

export async function readUsersText(file: string): Promise<string> {
  if ((await requireFile(file)) > MOST_BYTES)
    throw new CliError(`${file} is larger than the limit of ${MOST_BYTES / 2 ** 20} MB.`)
  const bytes = await readFile(file)
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes)
  } catch {
    throw new CliError(`${file} is not UTF-8 text. Save it as UTF-8, or encode it with base64 if it is binary.`)
  }
}

/** A client for each tenant, made once. */
function clientsOf(session: Session): (tenant: string | undefined) => Promise<Client> {
  const clients = new Map<string, Client>()
  return async (tenant) => {
    if (!tenant) return session.client()
    const client = clients.get(tenant) ?? (await session.clientIn(tenant))
    clients.set(tenant, client)
    return client
  }
}

type Import = {
  file?: string
  inputPath?: string
  passphrase?: string
  overrideCollisions?: boolean
  hiddenValue?: boolean
  tenantName?: string
}

async function entriesOf({ file: named, inputPath, passphrase }: Import): Promise<Entry[]> {
  const file = named ?? inputPath
  if (!file) throw new CliError('Name the file to import.', 2)
  const entries = parseSecrets(await readUsersText(file), file)
  if (entries.length === 0) throw new CliError(`${file} has no secrets in it.`)
  return entries.some((entry) => entry.encrypted)
    ? decrypt(entries, passphrase ?? (await secretFromUser('The passphrase', '-p')))
    : entries
}

const importing: Spec<Import> = {
  usage: 'import [file]',
  summary: 'Create the secrets in a filled-in copy of secrets.example, or in an export',
  flags: [
    flag('--override-collisions', 'Replace the values of those that exist'),
    flag('--hidden-value', 'Hide them all'),
    PASSPHRASE_FLAG,
    tolerated('-i, --input-path <file>'),
    tolerated('--non-encrypted'),
  ],
  examples: ['secrets import secrets.txt', 'secrets import secrets.json --override-collisions'],
  async run(given, session) {
    const clientFor = clientsOf(session)
    const outcome: Record<'imported' | 'empty' | 'existing', string[]> = { imported: [], empty: [], existing: [] }
    for (const { key, value, tenant_name, visibility, is_hidden_value } of await entriesOf(given)) {
      if (value === '' || value === null) {
        outcome.empty.push(key)
        continue
      }
      const { secrets } = await clientFor(given.tenantName ?? tenant_name)
      const secret = {
        value,
        visibility,
        is_hidden_value: given.hiddenValue ?? is_hidden_value,
        update_if_exists: given.overrideCollisions,
      }
      outcome[(await unless('conflict_error', secrets.create(key, secret))) ? 'imported' : 'existing'].push(key)
    }
    const { imported, empty, existing } = outcome
    session.out.result(
      outcome,
      `Imported: ${imported.join(', ') || 'none'}.${empty.length > 0 ? ` Not filled in: ${empty.join(', ')}.` : ''}`,
    )
    if (existing.length > 0)
      throw new CliError(
        `These exist, and keep their values: ${existing.join(', ')}. To replace them, add --override-collisions.`,
      )
  },
}

type Export = {
  outputPath?: string
  passphrase?: string
  nonEncrypted?: boolean
  allTenants?: boolean
  filterBy?: string
  visibility?: string
}

const exporting: Spec<Export> = {
  usage: 'export',
  summary: 'Write the secrets that you may read to a file, encrypted with a passphrase',
  flags: [
    flag('-o, --output-path <file>', 'The file (default: secrets.json)'),
    PASSPHRASE_FLAG,
    flag('--non-encrypted', 'Write the values in the clear'),
    flag('--filter-by <text>', 'Only those whose key has this text'),
    flag('-l, --visibility <visibility>', 'Only those of this visibility', {
      choices: ['private', 'tenant', 'global'],
    }),
    flag('-a, --all-tenants', 'From every tenant that you are in'),
  ],
  examples: ['secrets export -o secrets.json'],
  async run({ outputPath: file = 'secrets.json', ...given }, session) {
    const passphrase = given.nonEncrypted
      ? undefined
      : (given.passphrase ?? (await secretFromUser('The passphrase', '-p or --non-encrypted')))
    if (passphrase !== undefined && passphrase.length < SHORTEST_PASSPHRASE)
      throw new CliError(`The passphrase needs at least ${SHORTEST_PASSPHRASE} characters.`)
    const clientFor = clientsOf(session)
    const query = {
      _search: given.filterBy,
      visibility: given.visibility,
      _all_tenants: given.allTenants,
      _get_all_results: true,
    }
    const entries: Entry[] = []
    const unread: string[] = []
    for (const { key, tenant_name, visibility, is_hidden_value } of (await (await session.client()).secrets.list(query))
      .items) {
      const { value } = await (await clientFor(visibility === 'global' ? undefined : tenant_name)).secrets.get(key)
      if (value === '') unread.push(key)
      else entries.push({ key, value, tenant_name, visibility, is_hidden_value, encrypted: false })
    }
    await writeForUser(file, `${JSON.stringify(passphrase ? encrypt(entries, passphrase) : entries, null, 2)}\n`)
    session.out.result(
      { file, exported: entries.map(({ key }) => key), unread },
      `Wrote ${entries.length} secrets to ${file}.`,
    )
    if (unread.length > 0)
      session.out.notice(`These are empty or hidden from you, and are left out: ${unread.join(', ')}.`)
  },
}

export const transfers: Group = [importing, exporting]
