import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import type { Readable } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import type { OperationContext } from '../sdk/index.ts'

const KILL_AFTER_MS = 5000
/** A daemon that the script started may keep its output open for ever. */
const LAST_OUTPUT_MS = 200

/** Logs the script's output line by line, and throws unless it exits with 0. An abort ends all that it started. */
export async function runScript(
  file: string,
  options: { cwd: string; env: NodeJS.ProcessEnv },
  context: Pick<OperationContext, 'log' | 'signal'>,
): Promise<void> {
  const { signal } = context
  signal.throwIfAborted()
  // Through a shell, which runs a script with no `#!` line itself.
  const child = spawn('/bin/sh', ['-c', 'exec "$0"', file], {
    ...options,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  })
  const relay = (output: Readable, prefix: string): Promise<unknown> =>
    once(
      createInterface(output).on('line', (line) => context.log('info', `${prefix} ${line}`)),
      'close',
    )
  const relayed = Promise.all([relay(child.stdout, '<out>'), relay(child.stderr, '<err>')])

  const tell = (name: NodeJS.Signals): void => {
    try {
      if (child.pid) process.kill(-child.pid, name)
    } catch {
      // They have all ended.
    }
  }
  let killing: NodeJS.Timeout | undefined
  const end = (): void => {
    tell('SIGTERM')
    killing = setTimeout(tell, KILL_AFTER_MS, 'SIGKILL')
  }
  signal.addEventListener('abort', end)
  try {
    const [status, killedBy] = (await once(child, 'exit')) as [number | null, string | null]
    if (signal.aborted) tell('SIGKILL')
    await Promise.race([relayed, sleep(LAST_OUTPUT_MS, undefined, { ref: false })])
    signal.throwIfAborted()
    if (status !== 0)
      throw new Error(killedBy ? `The script was killed by ${killedBy}.` : `The script exited with status ${status}.`)
  } finally {
    signal.removeEventListener('abort', end)
    clearTimeout(killing)
    child.stdout.destroy()
    child.stderr.destroy()
  }
}
