import { quoteIfNeeded } from '../../plugins/sdk/posix.ts'
import { ApiError, type Client, createClient } from '../client/index.ts'
import { invocation, runnable } from './invocation.ts'
import { type LocalManager, logFile, reasonNotToStart, startLocalManager } from './local-manager.ts'
import { locate } from './locate.ts'
import { CliError, type Spec } from './spec.ts'
import { Output } from './terminal/output.ts'

export type CommonFlags = { json?: boolean; format?: string; tenantName?: string; quiet?: boolean; verbose?: boolean }

/** As a shell reports a command that Ctrl-C ended. */
export const INTERRUPTED = 130

/** What one run of a command works with. */
export class Session {
  readonly out: Output
  readonly #tenant: string | undefined
  #client: Promise<Client> | undefined
  #interruption: AbortController | undefined

  constructor(flags: CommonFlags) {
    this.out = new Output({ ...flags, json: flags.json || flags.format === 'json' })
    this.#tenant = flags.tenantName
  }

  /** The manager. This computer's own is started if need be. */
  client(): Promise<Client> {
    return (this.#client ??= locate(this.#tenant, reasonNotToStart() ? undefined : () => this.#startManager()).then(
      createClient,
    ))
  }

  /** The same manager, for another tenant. */
  async clientIn(tenant: string): Promise<Client> {
    await this.client()
    return createClient(await locate(tenant))
  }

  /** Looks for the manager again, as after its restart, and starts none. */
  async reconnect(): Promise<Client> {
    const client = createClient(await locate(this.#tenant))
    this.#client = Promise.resolve(client)
    return client
  }

  /** From its first use on, Ctrl-C aborts this rather than ending the process. A second Ctrl-C ends it. */
  get interrupted(): AbortSignal {
    if (!this.#interruption) {
      const interruption = new AbortController()
      const interrupt = (): void => interruption.abort(new CliError('Interrupted.', INTERRUPTED))
      process.once('SIGINT', interrupt).once('SIGTERM', interrupt)
      this.#interruption = interruption
    }
    return this.#interruption.signal
  }

  /** A command that works as printed. */
  command(...words: string[]): string {
    return [invocation(), ...[...words, ...(this.#tenant ? ['-t', this.#tenant] : [])].map(quoteIfNeeded)].join(' ')
  }

  async #startManager(): Promise<LocalManager> {
    const manager = await startLocalManager()
    if (manager.isNew) {
      this.out.notice(
        runnable(
          `Started a manager in the background, at ${manager.url}. It logs to ${logFile()}, and \`slipway stop\` ends it.`,
        ),
      )
    }
    return manager
  }
}

/** Runs a command, and returns its exit code. */
export async function perform(spec: Spec, given: CommonFlags): Promise<number> {
  const session = new Session(given)
  try {
    return (await spec.run(given as never, session)) ?? 0
  } catch (error) {
    if (!(error instanceof Error)) throw error
    const cause = error.name === 'AbortError' && error.cause instanceof CliError ? error.cause : error
    session.out.failure(
      runnable(cause.message),
      cause instanceof ApiError ? { error_code: cause.code, details: cause.details } : {},
    )
    if (given.verbose && !(cause instanceof CliError)) session.out.notice(String(cause.stack))
    return cause instanceof CliError ? cause.exitCode : 1
  }
}
