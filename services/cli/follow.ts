import { setTimeout as sleep } from 'node:timers/promises'
import { ApiError, type Event, type Execution, type Progress, Unreachable } from '../client/index.ts'
import { INTERRUPTED, type Session } from './session.ts'
import { CliError, type Flag, flag, tolerated } from './spec.ts'
import { LiveEvents, type Shown } from './terminal/events.ts'

export type Following = Shown & { timeout?: number | undefined; firstEvent?: number }

export const EVENT_FLAGS: Flag[] = [
  flag('--no-logs', "Show events without the operations' logs"),
  tolerated('--include-logs'),
  flag('--json-output', 'Print each event as a line of JSON'),
]

export const FOLLOW_FLAGS: Flag[] = [
  flag('--timeout <seconds>', 'Stop waiting after this long; the execution goes on', { whole: true }),
  ...EVENT_FLAGS,
]

/** How long a manager may be away, as for a restart, before the command gives up. */
const PATIENCE_MS = 30_000
const RETRY_MS = 250

/** Goes on from the same event when the line breaks. */
async function* progressOf(session: Session, id: string, first: number, signal: AbortSignal): AsyncIterable<Progress> {
  let next = first
  let lostAt: number | undefined
  for (;;) {
    let fault: unknown = new CliError('The manager has stopped.')
    try {
      const client = await (lostAt === undefined ? session.client() : session.reconnect())
      for await (const progress of client.executions.follow(id, next, signal)) {
        lostAt = undefined
        next += 'events' in progress ? progress.events.length : 0
        yield progress
      }
    } catch (error) {
      const mayPass =
        error instanceof Unreachable || error instanceof CliError || (error instanceof ApiError && error.status >= 500)
      if (!mayPass || signal.aborted) throw error
      fault = error
    }
    if (lostAt === undefined) yield { trouble: 'The manager has gone away. Waiting for it to come back.' }
    lostAt ??= Date.now()
    if (Date.now() - lostAt > PATIENCE_MS) throw fault
    await sleep(RETRY_MS, undefined, { signal })
  }
}

/** Prints an execution's events as they come, and returns it once it has ended, in whatever way. */
export async function follow(
  session: Session,
  id: string,
  options: Following,
  isWanted: (event: Event) => boolean = () => true,
): Promise<Execution> {
  const { interrupted, out } = session
  const deadline = options.timeout ? AbortSignal.timeout(Math.min(options.timeout * 1000, 2 ** 31 - 1)) : undefined
  const printer = new LiveEvents(out, options)
  try {
    for await (const progress of progressOf(
      session,
      id,
      options.firstEvent ?? 0,
      AbortSignal.any([interrupted, ...(deadline ? [deadline] : [])]),
    )) {
      if ('ended' in progress) return progress.ended
      if ('events' in progress) printer.print(progress.events.filter(isWanted))
      else printer.warn(progress.trouble)
    }
    throw new Error('The events have ended before the execution.')
  } catch (error) {
    if (error instanceof ApiError) throw error
    const why = interrupted.aborted
      ? 'Stopped following.'
      : deadline?.aborted
        ? `Timed out after ${options.timeout} s.`
        : Object(error).message
    const lines = [
      `${why} Execution ${id} goes on.`,
      `  Follow it again: ${session.command('events', 'list', id, '--tail')}`,
      `  Cancel it:       ${session.command('executions', 'cancel', id)}`,
    ]
    throw new CliError(lines.join('\n'), interrupted.aborted ? INTERRUPTED : 1)
  } finally {
    printer.close()
  }
}

/** Follows an execution, and throws unless it succeeds. */
export async function followToSuccess(session: Session, id: string, options: Following): Promise<Execution> {
  const execution = await follow(session, id, options)
  const { status, workflow_id: workflow, deployment_id: deployment } = execution
  if (status === 'terminated') return execution
  const lines = [
    status === 'failed'
      ? `${workflow} of ${deployment} failed: ${execution.error}`
      : `${workflow} of ${deployment} was cancelled.`,
    `  Go on from where it stopped: ${session.command('executions', 'resume', id)}`,
    ...(workflow === 'install' ? [`  Remove what it made:         ${session.command('uninstall', deployment)}`] : []),
  ]
  throw new CliError(lines.join('\n'))
}
