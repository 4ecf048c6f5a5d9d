import { resolve } from 'node:path'
import { createClient } from '../../client/index.ts'
import { connectTo, credentialsOf, managerUrl } from '../locate.ts'
import { type Profile, type Profiles, readProfiles, writeProfiles } from '../profiles.ts'
import { setting } from '../settings.ts'
import { CliError, flag, type Group, type Spec } from '../spec.ts'
import { secretFromUser } from '../terminal/ask.ts'
import { outline, table } from '../terminal/output.ts'

/** The name that stands for this computer's own manager. */
const LOCAL = 'local'

type Use = {
  host: string
  managerUsername?: string
  managerPassword?: string
  managerToken?: string
  managerTenant?: string
  restPort?: number
  ssl?: boolean
  restCertificate?: string
  profileName?: string
  skipCredentialsValidation?: boolean
}

async function profileOf(given: Use): Promise<Profile> {
  const { host, restPort, restCertificate, managerUsername: username, managerToken: token } = given
  const scheme = given.ssl || restCertificate || restPort === 443 ? 'https' : 'http'
  const url = managerUrl(
    host.includes('://') ? host : `${scheme}://${host}${restPort ? `:${restPort}` : ''}`,
    'The host',
  )
  const credentials = credentialsOf({ token, username, password: given.managerPassword }) ?? {
    username: username ?? 'admin',
    password: await secretFromUser('The password', '-p or --manager-token'),
  }
  return { url, credentials, tenant: given.managerTenant, certificate: restCertificate && resolve(restCertificate) }
}

const use: Spec<Use> = {
  usage: 'use <host>',
  summary: `Talk to a manager from now on: a host, a URL, a profile's name, or ${LOCAL}`,
  flags: [
    flag('-u, --manager-username <name>', 'The user (default: admin)'),
    flag('-p, --manager-password <password>', 'Left out, it is asked for or read from standard input'),
    flag('-T, --manager-token <token>', 'A token, in place of a user and a password'),
    flag('-t, --manager-tenant <name>', 'The tenant (default: default_tenant)'),
    flag('--rest-port <port>', "The manager's port", { whole: true }),
    flag('--ssl', 'Use HTTPS'),
    flag('-c, --rest-certificate <file>', "The certificate of the authority that signed the manager's"),
    flag('--profile-name <name>', 'What to call the profile (default: the host)'),
    flag('--skip-credentials-validation', 'Save it without trying it'),
  ],
  examples: ['profiles use https://slipway.example.com -u ann --profile-name prod', 'profiles use local'],
  async run(given, { out }) {
    const { profiles } = await readProfiles()
    const name = given.profileName ?? given.host
    const isKnown =
      Object.hasOwn(profiles, name) && !(given.managerUsername ?? given.managerPassword ?? given.managerToken)
    if (given.host !== LOCAL && !isKnown) {
      profiles[name] = await profileOf(given)
      if (!given.skipCredentialsValidation) await createClient(await connectTo(profiles[name])).status()
    }
    await writeProfiles({ active: given.host === LOCAL ? undefined : name, profiles })
    out.result({ name }, `Using ${profiles[name]?.url ?? "this computer's own manager"}.`)
    if (setting('SLIPWAY_URL')) out.notice('SLIPWAY_URL is set, and wins over any profile.')
  },
}

type Row = { name: string; active: boolean; url?: string; username?: string | undefined; tenant?: string | undefined }

/** Without their passwords and tokens. */
function rowsOf({ active, profiles }: Profiles): Row[] {
  const saved = Object.entries(profiles).map(([name, { url, credentials, tenant }]) => {
    return {
      name,
      active: name === active,
      url,
      username: 'username' in credentials ? credentials.username : undefined,
      tenant,
    }
  })
  return [{ name: LOCAL, active: active === undefined }, ...saved]
}

const list: Spec<object> = {
  usage: 'list',
  summary: 'List profiles',
  examples: ['profiles list'],
  async run(_given, { out }) {
    const rows = rowsOf(await readProfiles())
    out.result(rows, table(rows, ['name', 'active', 'url', 'username', 'tenant']))
  },
}

const showCurrent: Spec<object> = {
  usage: 'show-current',
  summary: 'Show the active profile',
  examples: ['profiles show-current'],
  async run(_given, { out }) {
    const row = rowsOf(await readProfiles()).find(({ active }) => active) ?? {}
    out.result(row, outline(row))
  },
}

const remove: Spec<{ name: string }> = {
  usage: 'delete <name>',
  summary: 'Forget a profile and its credentials',
  examples: ['profiles delete prod'],
  async run({ name }, { out }) {
    const { active, profiles } = await readProfiles()
    if (!Object.hasOwn(profiles, name))
      throw new CliError(`There is no saved profile '${name}'. \`slipway profiles list\` has their names.`)
    delete profiles[name]
    await writeProfiles({ active: active === name ? undefined : active, profiles })
    out.result({ name }, `Deleted profile ${name}.`)
  },
}

export const commands: Group = [use, list, showCurrent, remove]
