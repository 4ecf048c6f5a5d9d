import { once } from 'node:events'
import type { Readable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import { promisify } from 'node:util'
import ssh2 from 'ssh2'
import { quote } from '../sdk/posix.ts'
import { type Attempt, connectPatiently } from './ssh-connection.ts'

export { SSH_PORT } from './ssh-connection.ts'

export type KeyPair = { private: string; public: string }

type Input = Iterable<string> | AsyncIterable<Uint8Array> | Readable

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
