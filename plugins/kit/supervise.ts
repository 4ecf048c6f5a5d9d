import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdir, readFile } from 'node:fs/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Account } from './accounts.ts'
import { type OnLine, relayOutput } from './output.ts'

export type Supervision = {
  cwd: string
  env: NodeJS.ProcessEnv
  /** Left out, the caller's own. */
  account?: Account | undefined
  signal: AbortSignal
  onLine: OnLine
}

export type Ending = { status: number | null; killedBy: string | null }

/** Its value tells the processes of one run from all others, in whichever session they have moved to. */
export const RUN_VARIABLE = 'SLIPWAY_RUN'
export const KILL_AFTER_SECONDS = 5

/** Completes a sentence whose subject is the program. */
export const describeEnding = ({ status, killedBy }: Ending): string =>
  killedBy ? `was killed by ${killedBy}` : `exited with status ${status}`

/** Runs someone else's program, and relays its output line by line. An abort ends all that it started. */
export async function supervise(program: string, args: string[], options: Supervision): Promise<Ending> {
  const { cwd, account, signal } = options
  signal.throwIfAborted()
  const run = crypto.randomUUID()
  const env = { ...options.env, [RUN_VARIABLE]: run }
  const child = spawn(program, args, { cwd, env, ...account, detached: true, stdio: ['ignore', 'pipe', 'pipe'] })
  const exited = once(child, 'exit') as Promise<[number | null, string | null]>
  await Promise.race([once(child, 'spawn'), exited])
  const drain = relayOutput(child, options.onLine)

  let ending: Promise<void> | undefined
  const end = (): void => {
    ending = endAll(async () => [-Number(child.pid), ...(await offspringOf(run, account))])
  }
  if (signal.aborted) end()
  signal.addEventListener('abort', end)
  try {
    const [status, killedBy] = await exited
    await ending
    await drain()
    signal.throwIfAborted()
    return { status, killedBy }
  } finally {
    signal.removeEventListener('abort', end)
    child.stdout.destroy()
    child.stderr.destroy()
  }
}

function tell(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name)
  } catch {
    return false
  }
}

async function endAll(find: () => Promise<number[]>): Promise<void> {
  const deadline = Date.now() + KILL_AFTER_SECONDS * 1000
  let left = (await find()).filter((pid) => tell(pid, 'SIGTERM'))
  while (left.length > 0 && Date.now() < deadline) {
    await sleep(50)
    left = left.filter((pid) => tell(pid, 0))
  }
  for (const pid of await find()) tell(pid, 'SIGKILL')
}

/**
 * Those that have left the process group, which only Linux shows. An account's group is the run's own, and cannot be
 * shed as a variable can.
 */
async function offspringOf(run: string, account: Account | undefined): Promise<number[]> {
  const [file, sign] = account ? ['status', `\nGid:\t${account.gid}\t`] : ['environ', `${RUN_VARIABLE}=${run}`]
  const found: number[] = []
  for (const pid of (await readdir('/proc').catch(() => [])).map(Number).filter(Boolean)) {
    if ((await readFile(`/proc/${pid}/${file}`, 'latin1').catch(() => '')).includes(sign)) found.push(pid)
  }
  return found
}
