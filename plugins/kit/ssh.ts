import { hash } from 'node:crypto'
import { once } from 'node:events'
import { connect as openSocket } from 'node:net'
import type { Duplex, Readable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import ssh2 from 'ssh2'
import { type Login, PluginError } from '../sdk/index.ts'
import { quote } from './quote.ts'

export type KeyPair = { private: string; public: string }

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

type Input = Iterable<string> | AsyncIterable<Uint8Array> | Readable

export const SSH_PORT = 22
const HANDSHAKE_MS = 20_000
const KEEPALIVE_MS = 10_000
const TRY_AGAIN_MS = 1000
const STDERR_KEPT = 2000

export function newKeyPair(): KeyPair {
  return ssh2.utils.generateKeyPairSync('ed25519')
}

/** Root's shell on a machine. */
export class Shell {
  readonly #client: ssh2.Client
  readonly #address: string
  readonly #isRoot: boolean

  private constructor(client: ssh2.Client, { address, user = 'root' }: Attempt) {
    this.#client = client
    this.#address = address
    this.#isRoot = user === 'root'
  }

  /** Connects for as long as `work` takes. */
  static async on<Result>(
    login: Attempt,
    signal: AbortSignal,
    work: (shell: Shell) => Promise<Result>,
  ): Promise<Result> {
    const { client } = await connectPatiently(login, signal)
    const hangUp = (): void => void client.destroy()
    signal.addEventListener('abort', hangUp)
    try {
      signal.throwIfAborted()
      return await work(new Shell(client, login))
    } finally {
      signal.removeEventListener('abort', hangUp)
      client.end()
    }
  }

  /**
   * Runs a Bash script, and returns its output. The script and its variables travel on standard input, so they are in no
   * process's arguments, and as one block, so that a script which arrives in part does nothing.
   */
  script(source: string, variables: Record<string, string | number> = {}): Promise<string> {
    return this.command('bash -s', inputFor(source, variables))
  }

  /** The same, for output that is long, or is no text. It throws at its end if the script has failed. */
  output(source: string): AsyncIterable<Buffer> {
    return this.#run('bash -s', inputFor(source, {}))
  }

  command(command: string, input: Input): Promise<string> {
    return text(this.#run(command, input))
  }

  async *#run(command: string, input: Input): AsyncIterable<Buffer> {
    const asRoot = this.#isRoot ? command : `sudo --non-interactive sh -c ${quote(command)}`
    const channel = await promisify<string, ssh2.ClientChannel>(this.#client.exec.bind(this.#client))(asRoot)
    const ended = Promise.all([once(channel, 'close'), text(channel.stderr)])
    ended.catch(() => {})
    let inputFailure: unknown
    // The command may end without reading it all; then its status says why.
    pipeline(input, channel, { end: false }).then(
      () => channel.end(),
      (error: unknown) => {
        inputFailure = error
        channel.close()
      },
    )
    yield* channel
    const [[status], stderr] = await ended
    if (status === 0) return
    if (typeof status !== 'number') {
      throw new Error(`The SSH connection to ${this.#address} broke off.`, { cause: inputFailure })
    }
    throw new Error(`A command on ${this.#address} exited with status ${status}: ${stderr.slice(-STDERR_KEPT).trim()}`)
  }
}

function inputFor(source: string, variables: Record<string, string | number>): string[] {
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${quote(String(value))}`)
  return [['{', 'set -euo pipefail', ...assignments, source, '} </dev/null', ''].join('\n')]
}

export async function connectPatiently(login: Attempt, signal: AbortSignal): Promise<Connection> {
  const deadline = Date.now() + (login.patienceMs ?? 0)
  for (; ; await sleep(TRY_AGAIN_MS, undefined, { signal })) {
    try {
      return await (login.jump ? connectThrough(login.jump, login, signal) : connect(login, signal))
    } catch (error) {
      if (Date.now() >= deadline) throw error
    }
  }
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
