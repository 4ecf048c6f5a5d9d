import { readFile } from 'node:fs/promises'
import { type Address, Connection, type Credentials } from '../client/index.ts'
import { nodeTransport } from '../client/node-transport.ts'
import { homeDir } from './home.ts'
import { findLocalManager, type LocalManager, reasonNotToStart } from './local-manager.ts'
import { type Profile, readProfiles } from './profiles.ts'
import { setting } from './settings.ts'
import { CliError } from './spec.ts'

export function credentialsOf({
  token,
  username,
  password,
}: Partial<Record<'token' | 'username' | 'password', string>>): Credentials | undefined {
  if (token) return { token }
  return password ? { username: username ?? 'admin', password } : undefined
}

function fromEnvironment(): Credentials | undefined {
  const username = setting('SLIPWAY_USERNAME')
  const credentials = credentialsOf({
    token: setting('SLIPWAY_TOKEN'),
    username,
    password: process.env.SLIPWAY_PASSWORD,
  })
  // Falling back on the administrator's token would give that user more than they asked for.
  if (username && !credentials) throw new CliError('SLIPWAY_USERNAME is set, and SLIPWAY_PASSWORD is not.')
  return credentials
}

export function managerUrl(text: string, source: string): string {
  const url = URL.parse(text)
  if (!url || !/^https?:$/.test(url.protocol))
    throw new CliError(`${source} must be a URL such as https://slipway.example.com.`)
  if (url.username)
    throw new CliError(`${source} must not hold credentials. Set SLIPWAY_USERNAME and SLIPWAY_PASSWORD.`)
  return url.href.replace(/(\/api\/v3\.1)?\/*$/, '')
}

export async function connectTo({ certificate, ...address }: Profile): Promise<Connection> {
  const file = setting('SLIPWAY_CA_CERT') ?? certificate
  return new Connection(address, nodeTransport({ ca: file && (await readFile(file, 'utf8')) }))
}

/** The manager that SLIPWAY_URL or the active profile names, if either does. */
async function configured(): Promise<Profile | undefined> {
  const given = setting('SLIPWAY_URL')
  const { active, profiles } = await readProfiles()
  const profile = active === undefined ? undefined : profiles[active]
  if (!given) return profile && { ...profile, credentials: fromEnvironment() ?? profile.credentials }

  const url = managerUrl(given, 'SLIPWAY_URL')
  const credentials = fromEnvironment()
  if (credentials) return { url, credentials }
  // Stored credentials go only to the manager that they are for.
  if (profile?.url === url) return profile
  const local = await findLocalManager()
  if (local?.url === url.replace('//localhost:', '//127.0.0.1:'))
    return { url: local.url, credentials: { token: local.token } }
  throw new CliError('SLIPWAY_URL is set, so set SLIPWAY_TOKEN too, or SLIPWAY_USERNAME and SLIPWAY_PASSWORD.')
}

/** `start` is how to get a manager when none is configured and none runs. */
export async function locate(tenant: string | undefined, start?: () => Promise<LocalManager>): Promise<Connection> {
  const own = async (): Promise<Address> => {
    const credentials = fromEnvironment()
    const manager = (await findLocalManager()) ?? (await start?.())
    if (manager) return { url: manager.url, credentials: credentials ?? { token: manager.token } }
    const reason = reasonNotToStart()
    const why = reason ? `, and none starts by itself ${reason}` : ''
    throw new CliError(`No manager runs in ${homeDir()}${why}. Start one with \`slipway serve\`, or set SLIPWAY_URL.`)
  }
  const address = (await configured()) ?? (await own())
  return connectTo({ ...address, tenant: tenant ?? setting('SLIPWAY_TENANT') ?? address.tenant })
}
