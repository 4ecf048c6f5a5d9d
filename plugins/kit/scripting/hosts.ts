import { z } from 'zod'
import { HOST_KEYS, type Login, type NodeInstance, type OperationContext, PluginError } from '../../sdk/index.ts'
import { type Account, withAccount } from '../accounts.ts'
import { loginOf } from '../bootstrap/access.ts'
import { HostKeys, PrivateKey } from '../logins.ts'
import { run } from '../run.ts'
import { SSH_PORT } from '../ssh.ts'
import { validate } from '../validate.ts'
import type { Entry } from './connections.ts'

/** What a blueprint says of the way into a host. `key` is a private key's text, or the path of its file. */
type Directions = Optional<
  Record<'address' | 'user' | 'key' | 'password' | 'hostKey', string> & Record<'port' | 'handshakeMs', number>
>

type Optional<Shape> = { [Name in keyof Shape]?: Shape[Name] | null | undefined }

const LARGEST_KEY_FILE = 64 * 1024

export const keyFileEntry = (path: string): string => `key-file/${path}`

/** The Compute instance that this one is, or is contained in. */
export function hostOf({ hostId }: NodeInstance, context: OperationContext): NodeInstance | undefined {
  return hostId === undefined ? undefined : context.instanceOf(hostId)
}

export async function addressOf(host: NodeInstance): Promise<string | undefined> {
  const address = host.runtimeProperties.ip || (await host.properties()).ip
  return typeof address === 'string' && address !== '' ? address : undefined
}

/** A manager that is root can read any key, which it does only for an administrator. */
async function readKeyFile(path: string, { kept, tenancy, signal }: OperationContext): Promise<string> {
  const generated = await kept.get<string>(keyFileEntry(path))
  if (generated) return generated.value
  const file = path.replace(/^~(?=\/)/, process.env.HOME ?? '')
  const readAs = (account?: Account): Promise<string> =>
    run('head', ['-c', String(LARGEST_KEY_FILE), '--', file], { signal, account })
  return ((await tenancy.isAdministrator()) ? readAs() : withAccount(readAs)).catch(() => {
    signal.throwIfAborted()
    throw new PluginError(
      'invalid',
      `The key file ${path} cannot be read on the manager. Give the key's text, by get_secret.`,
    )
  })
}

async function privateKeyOf(key: string, context: OperationContext): Promise<string> {
  const isText = /\n|PRIVATE KEY/.test(key.trim())
  const text = validate(PrivateKey, isText ? key : await readKeyFile(key.trim(), context), 'private key')
  context.conceal(text)
  return text
}

/** The way into a machine that Slipway made for this deployment, whose host key it therefore knows. */
async function ownLogin({ address }: Directions, context: OperationContext): Promise<Login | undefined> {
  const { ledger, instance } = context
  if (!address && !instance.hostId) return undefined
  const rows = await ledger.list({ kind: 'machine', ...(!address && { owner: instance.hostId }) })
  for (const row of rows) {
    if (row.kind !== 'machine' || row.adopted || row.phase !== 'ready' || !row.state) continue
    if (address && address !== row.state.privateAddress && address !== row.state.publicAddress) continue
    return loginOf(row.state, { ...context, iaas: await ledger.cloudOf(row.key) })
  }
  return undefined
}

/** A key that nobody has given is taken at the first meeting, and required until the instance is deleted. */
function trustOf(
  place: string,
  given: Directions['hostKey'],
  context: OperationContext,
): Pick<Entry, 'hostKeys' | 'onFirstMeeting'> {
  if (given) return { hostKeys: validate(HostKeys, given, 'host_key') }
  const { runtimeProperties } = hostOf(context.instance, context) ?? context.instance
  const seen = z.record(z.string(), z.string()).catch({}).parse(runtimeProperties[HOST_KEYS])
  if (seen[place]) return { hostKeys: validate(HostKeys, seen[place], HOST_KEYS) }
  return {
    hostKeys: [],
    async onFirstMeeting(hostKey) {
      runtimeProperties[HOST_KEYS] = { ...seen, [place]: hostKey }
      context.log(
        'warning',
        `No host_key is given for ${place}. From now on it must show the one that it has shown: ${hostKey}`,
      )
      await context.save()
    },
  }
}

async function accountIn(
  { user, key, password }: Directions,
  context: OperationContext,
): Promise<Partial<Entry> | undefined> {
  if (!user) return undefined
  if (key) return { user, privateKey: await privateKeyOf(key, context) }
  return password ? { user, privateKey: undefined, password } : undefined
}

/** Another port may lead to a container there, and another user is never taken for root. */
function isMeant(own: Login, { port, user }: Directions, hasAccount: boolean): boolean {
  const isOwnPort = !port || port === SSH_PORT || port === own.port
  return isOwnPort && (hasAccount || !user || user === (own.user ?? 'root'))
}

/** With no address, it is the operation's own host. `source` names the directions in messages. */
export async function entryTo(directions: Directions, source: string, context: OperationContext): Promise<Entry> {
  const account = await accountIn(directions, context)
  const own = await ownLogin(directions, context)
  if (own && isMeant(own, directions, account !== undefined)) return { ...own, ...account }

  const host = hostOf(context.instance, context)
  const address = directions.address ?? (host && (await addressOf(host)))
  if (!address) throw new PluginError('invalid', `It is to run on ${host?.id ?? 'a host'}, which has no \`ip\`.`)
  if (!account) {
    const advice = `Give ${source} a \`user\`, and a \`key\` or a \`password\`.`
    throw new PluginError('invalid', `It is to run on ${address}, over SSH. ${advice}`)
  }
  const port = directions.port || SSH_PORT
  const trust = trustOf(port === SSH_PORT ? address : `${address}:${port}`, directions.hostKey, context)
  return { address, port, ...(directions.handshakeMs && { handshakeMs: directions.handshakeMs }), ...account, ...trust }
}
