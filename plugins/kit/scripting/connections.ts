import { hash } from 'node:crypto'
import type ssh2 from 'ssh2'
import { unlessAborted } from '../shared-reads.ts'
import { type Attempt, type Connection, connectPatiently, KeyRefused, refuseStranger } from '../ssh-connection.ts'

/** With `onFirstMeeting`, the key that the host shows is taken, and told to that. */
export type Entry = Attempt & { onFirstMeeting?: (hostKey: string) => Promise<void> }

type Line = { opening: Promise<Connection>; wanted: AbortController; users: number; idling?: NodeJS.Timeout }

/** sshd allows ten by default, and counts one for a moment after it has closed. */
const SESSIONS_PER_CONNECTION = 5
const IDLE_MS = 30_000

const lines = new Map<string, Set<Line>>()

/** It is opened under a signal of its own, so that the end of the operation that came first is not the others'. */
function newLine(entry: Attempt): Line {
  const wanted = new AbortController()
  return { opening: connectPatiently(entry, wanted.signal), wanted, users: 0 }
}

function lineFor(entry: Attempt): [Line, () => void] {
  const { hostKeys: _hostKeys, isFirstMeeting: _isFirstMeeting, ...login } = entry
  const name = hash('sha256', JSON.stringify(login))
  const siblings = lines.get(name) ?? new Set()
  const line = [...siblings].find(({ users }) => users < SESSIONS_PER_CONNECTION) ?? newLine(entry)
  function forget(): void {
    siblings.delete(line)
    if (siblings.size === 0 && lines.get(name) === siblings) lines.delete(name)
  }
  if (!siblings.has(line)) line.opening.then(({ client }) => client.once('close', forget), forget)
  lines.set(name, siblings.add(line))
  return [line, forget]
}

/** Shares a connection among the operations that log in alike, and keeps it for the next one. */
export async function withConnection<Result>(
  entry: Entry,
  signal: AbortSignal,
  work: (client: ssh2.Client) => Promise<Result>,
): Promise<Result> {
  const attempt = { ...entry, isFirstMeeting: entry.onFirstMeeting !== undefined }
  const [line, forget] = lineFor(attempt)
  line.users++
  clearTimeout(line.idling)
  try {
    const connection = await unlessAborted(line.opening, signal)
    connection.hold(true)
    refuseStranger(attempt, connection.hostKey)
    await entry.onFirstMeeting?.(connection.hostKey)
    return await work(connection.client)
  } catch (error) {
    // It may have died unnoticed, or lead to a machine that has been replaced.
    forget()
    // A new machine may not have taken its keys yet.
    throw error instanceof KeyRefused ? new Error(error.message) : error
  } finally {
    if (--line.users === 0) setAside(line, forget)
  }
}

/** One that is still being opened is given up. */
function setAside(line: Line, forget: () => void): void {
  const onceOpen = (step: (connection: Connection) => unknown): void => void line.opening.then(step, () => {})
  line.wanted.abort()
  onceOpen(({ hold }) => hold(false))
  line.idling = setTimeout(() => {
    forget()
    onceOpen(({ client }) => client.end())
  }, IDLE_MS).unref()
}
