import { hash } from 'node:crypto'
import { once } from 'node:events'
import { connect as openSocket } from 'node:net'
import type { Duplex } from 'node:stream'
import { promisify } from 'node:util'
import ssh2 from 'ssh2'
import { type Login, PluginError } from '../sdk/index.ts'
import { insist } from './insist.ts'

export type Attempt = Omit<Login, 'privateKey'> & {
  privateKey?: string | undefined
  password?: string
  /** How long to go on trying, whatever the fault. */
  patienceMs?: number
  handshakeMs?: number
  /** Whichever key the host shows is taken. */
  isFirstMeeting?: boolean
}

/** `hold` says whether it keeps the process from ending. */
export type Connection = { client: ssh2.Client; hostKey: string; hold: (isHeld: boolean) => void }

export class KeyRefused extends PluginError {}

export const SSH_PORT = 22
const HANDSHAKE_MS = 20_000
const KEEPALIVE_MS = 10_000
const TRY_AGAIN_MS = 1000

export function connectPatiently(login: Attempt, signal: AbortSignal): Promise<Connection> {
  return insist({ everyMs: TRY_AGAIN_MS, withinMs: login.patienceMs ?? 0, signal }, () =>
    login.jump ? connectThrough(login.jump, login, signal) : connect(login, signal),
  )
}

/** The jump host only carries bytes: it sees neither the key nor the commands. */
async function connectThrough(jump: Login, login: Attempt, signal: AbortSignal): Promise<Connection> {
  const { client: gateway, hold } = await connect(jump, signal)
  try {
    const forward = promisify(gateway.forwardOut.bind(gateway))
    const tunnel = await forward('', 0, login.address, login.port ?? SSH_PORT).catch((cause: Error) => {
      throw new Error(`The jump host ${jump.address} cannot reach ${login.address}: ${cause.message}`, { cause })
    })
    const connection = await connect(login, signal, tunnel)
    connection.client.once('close', () => gateway.end())
    return { ...connection, hold }
  } catch (error) {
    gateway.destroy()
    throw error
  }
}

const blobOf = (hostKey: string): string => hostKey.split(' ')[1] ?? ''

/** Only a login that is to learn the host's key may know of none. */
const isStranger = ({ hostKeys, isFirstMeeting }: Attempt, shown: string): boolean =>
  !isFirstMeeting && !hostKeys.map(blobOf).includes(blobOf(shown))

export function refuseStranger(login: Attempt, shown: string): void {
  if (!isStranger(login, shown)) return
  const print = hash('sha256', Buffer.from(blobOf(shown), 'base64'), 'base64').replace(/=+$/, '')
  throw new PluginError(
    'denied',
    `${login.address} has another host key than expected, SHA256:${print}. Nothing was sent.`,
  )
}

async function connect(login: Attempt, signal: AbortSignal, tunnel?: Duplex): Promise<Connection> {
  const { address, port = SSH_PORT, user = 'root', privateKey, password, hostKeys } = login
  const client = new ssh2.Client()
  // A broken connection also closes its channels, which is where it is reported.
  client.on('error', () => {})
  // Without noDelay, each short exchange waits 40 ms for a delayed acknowledgement.
  const socket = tunnel ? undefined : openSocket({ host: address, port, noDelay: true }).on('error', () => {})
  let hostKey = ''
  const settings: ssh2.ConnectConfig = {
    sock: tunnel ?? socket,
    username: user,
    privateKey,
    password,
    readyTimeout: login.handshakeMs ?? HANDSHAKE_MS,
    keepaliveInterval: KEEPALIVE_MS,
    ...(!login.isFirstMeeting && {
      algorithms: { serverHostKey: [...new Set([...hostKeys.flatMap(algorithmsOf), 'ssh-ed25519' as const])] },
    }),
    hostVerifier(key: Buffer) {
      hostKey = `${key.subarray(4, 4 + key.readUInt32BE()).toString()} ${key.toString('base64')}`
      return !isStranger(login, hostKey)
    },
  }
  try {
    await once(client.connect(settings), 'ready', { signal })
    return { client, hostKey, hold: (isHeld) => socket?.[isHeld ? 'ref' : 'unref']() }
  } catch (error) {
    client.destroy()
    socket?.destroy()
    signal.throwIfAborted()
    if (hostKey) refuseStranger(login, hostKey)
    throw faultOf(error as Error, login)
  }
}

function faultOf(cause: Error & ssh2.ClientErrorExtensions, { address, user = 'root', password }: Attempt): Error {
  return cause.level === 'client-authentication'
    ? new KeyRefused('denied', `${address} does not let ${user} in with the ${password ? 'password' : 'private key'}.`)
    : new Error(`Cannot log in to ${address} over SSH: ${cause.message}`, { cause })
}

function algorithmsOf(hostKey: string): ssh2.ServerHostKeyAlgorithm[] {
  const [type] = hostKey.split(' ')
  return type === 'ssh-rsa' ? ['rsa-sha2-512', 'rsa-sha2-256'] : [type as ssh2.ServerHostKeyAlgorithm]
}
