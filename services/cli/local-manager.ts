import { spawn } from 'node:child_process'
import { existsSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { resolve as absolute } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { Connection, createClient } from '../client/index.ts'
import { nodeTransport } from '../client/node-transport.ts'
import { homeDir, inHome, makeHome, readIfThere } from './home.ts'
import { MAIN } from './invocation.ts'
import { setting } from './settings.ts'
import { CliError } from './spec.ts'

/** What a manager leaves in its home while it runs. The token is an administrator's, and ends with the process. */
export type LocalManager = { pid: number; url: string; token: string }

/** What a manager that was started in the background tells its starter. */
export type Outset = { ready: true } | { failed: string; isTaken: boolean }

export const managerFile = (): string => inHome('manager.json')
export const logFile = (): string => inHome('manager.log')

const PROBE_MS = 30_000

const PATH_SETTINGS = [
  'SLIPWAY_HOME',
  'SLIPWAY_CACHE',
  'SLIPWAY_IMPORT_MAP',
  'SLIPWAY_TLS_CERT',
  'SLIPWAY_TLS_KEY',
] as const

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

/** The manager of this home, if it runs. A file that a crash left behind names a pid and a port that anyone may have. */
export async function findLocalManager(): Promise<LocalManager | undefined> {
  const text = await readIfThere(managerFile())
  const manager: LocalManager | undefined = text ? JSON.parse(text) : undefined
  if (!manager || !isAlive(manager.pid)) return undefined
  const client = createClient(
    new Connection({ url: manager.url, credentials: { token: manager.token } }, nodeTransport()),
  )
  const pid = await client.pid(AbortSignal.timeout(PROBE_MS)).catch((error: unknown) => {
    // One whose store is away still runs, and the command's own request will say what is wrong.
    return Object(error).status >= 500 ? manager.pid : undefined
  })
  return pid === manager.pid ? manager : undefined
}

export function reasonNotToStart(): string | undefined {
  if (setting('CI')) return 'when CI is set'
  return existsSync(inHome('supervised')) ? "where there is a file named 'supervised'" : undefined
}

async function launch(): Promise<Outset> {
  await makeHome()
  const log = await open(logFile(), 'a', 0o600)
  // The caller's own credentials are no business of the manager's.
  const { SLIPWAY_PASSWORD: _password, SLIPWAY_TOKEN: _token, ...env } = process.env
  // It outlives the folder that the command ran in.
  for (const name of PATH_SETTINGS) if (setting(name)) env[name] = absolute(setting(name) ?? '')
  const child = spawn(process.execPath, [MAIN, 'serve', '--background'], {
    cwd: homeDir(),
    detached: true,
    env,
    stdio: ['ignore', log.fd, log.fd, 'ipc'],
  })
  const outset = new Promise<Outset>((resolve, reject) => {
    child.once('message', resolve).once('error', reject)
    child.once('close', () => resolve({ failed: `See ${logFile()}.`, isTaken: false }))
  })
  await log.close()
  return outset.finally(() => {
    if (child.connected) child.disconnect()
    child.unref()
  })
}

/** `isNew` is false when another command started one at the same moment. */
export async function startLocalManager(): Promise<LocalManager & { isNew: boolean }> {
  const outset = await launch()
  const tries = 'failed' in outset && !outset.isTaken ? 0 : 50
  for (let tried = 0; tried < tries; tried++) {
    const manager = await findLocalManager()
    if (manager) return { ...manager, isNew: 'ready' in outset }
    await sleep(100)
  }
  throw new CliError(`The manager did not start. ${'failed' in outset ? outset.failed : `See ${logFile()}.`}`)
}
