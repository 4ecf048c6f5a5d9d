import { hash } from 'node:crypto'
import type ssh2 from 'ssh2'
import { type Attempt, type Connection, connectPatiently, KeyRefused, refuseStranger } from '../ssh.ts'

/** With `onFirstMeeting`, the key that the host shows is taken, and told to that. */
export type Entry = Attempt & { onFirstMeeting?: (hostKey: string) => Promise<void> }

type Line = { opening: Promise<Connection>; users: number; idling?: NodeJS.Timeout }

/** sshd allows ten by default, and counts one for a moment after it has closed. */
const SESSIONS_PER_CONNECTION = 5
const IDLE_MS = 30_000

const lines = new Map<string, Set<Line>>()

function lineFor({ hostKeys: _hostKeys, ...login }: Entry, open: () => Promise<Connection>): [Line, () => void] {
  const name = hash('sha256', JSON.stringify(login))
  const siblings = lines.get(name) ?? new Set()
  const line = [...siblings].find(({ users }) => users < SESSIONS_PER_CONNECTION) ?? { opening: open(), users: 0 }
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
  const isFirstMeeting = entry.onFirstMeeting !== undefined
  const [line, forget] = lineFor(entry, () => connectPatiently({ ...entry, isFirstMeeting }, signal))
  line.users++
  clearTimeout(line.idling)
  let connection: Connection | undefined
  try {
    connection = await line.opening
    connection.hold(true)
    refuseStranger({ ...entry, isFirstMeeting }, connection.hostKey)
    await entry.onFirstMeeting?.(connection.hostKey)
    return await work(connection.client)
  } catch (error) {
    // It may have died unnoticed, or lead to a machine that has been replaced.
    forget()
    // A new machine may not have taken its keys yet.
    throw error instanceof KeyRefused ? new Error(error.message) : error
  } finally {
    if (--line.users === 0) {
      connection?.hold(false)
      line.idling = setTimeout(() => (forget(), connection?.client.end()), IDLE_MS).unref()
    }
  }
}
