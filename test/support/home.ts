// A user's computer: a SLIPWAY_HOME of its own, and the real command line.
import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const CLI = fileURLToPath(new URL('../../services/cli/main.js', import.meta.url))

export const inCheckout = (path: string) => fileURLToPath(new URL(`../../../${path}`, import.meta.url))

export type Outcome = { status: number; stdout: string; stderr: string }

/** `soFar` holds the output while it still runs. */
export function execute(program: string, args: string[], options = {}): Promise<Outcome> & { soFar: Outcome } {
  const child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] })
  const soFar = { status: null, stdout: '', stderr: '' }
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => {
      soFar[name] += text
    })
  }
  return Object.assign(
    once(child, 'close').then(([status]) => ({ ...soFar, status })),
    { soFar },
  )
}

export async function mustSucceed(running: Promise<Outcome>): Promise<string> {
  const { status, stdout, stderr } = await running
  if (status !== 0) throw new Error(`Status ${status}: ${stderr}\n${stdout.slice(-4000)}`)
  return stdout
}

export class Home {
  /** Not in /tmp, which may be too small for machines' disks. */
  readonly folder = mkdtempSync('/var/tmp/slipway-home-')
  readonly env: NodeJS.ProcessEnv
  readonly #services: ChildProcess[] = []

  constructor(settings: NodeJS.ProcessEnv = {}) {
    this.env = { ...process.env, CI: '', SLIPWAY_HOME: this.folder, SLIPWAY_PORT: '0', ...settings }
  }

  attempt = (...args: string[]) => execute(process.execPath, [CLI, ...args], { env: this.env, cwd: this.folder })
  run = (...args: string[]) => mustSucceed(this.attempt(...args))
  json = async (...args: string[]) => JSON.parse(await this.run(...args, '--json'))

  get managerPid(): number {
    return JSON.parse(readFileSync(join(this.folder, 'manager.json'), 'utf8')).pid
  }

  /** Starts `serve` or `worker`, and resolves once it is ready. */
  async start(service: string, settings: NodeJS.ProcessEnv = {}): Promise<ChildProcess> {
    const child = spawn(process.execPath, [CLI, service], {
      env: { ...this.env, ...settings },
      stdio: ['ignore', 'pipe', 'pipe'],
    })
    this.#services.push(child)
    let log = ''
    child.stderr.on('data', (text) => {
      log += text
    })
    await Promise.race([once(child.stdout, 'data'), once(child, 'close').then(() => Promise.reject(new Error(log)))])
    return child
  }

  async close() {
    await Promise.all(this.#services.map((child) => child.kill('SIGKILL') && once(child, 'exit')))
    if (existsSync(join(this.folder, 'manager.json'))) await this.attempt('stop')
    rmSync(this.folder, { recursive: true, force: true })
  }
}

/** The resident memory of a process in MB, now or at its peak. */
export function memoryOf(pid: number, which: 'VmRSS' | 'VmHWM' = 'VmRSS'): number {
  return (Number(new RegExp(`${which}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) * 1024) / 1e6
}

export function childrenOf(pid: number): number[] {
  return readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean).map(Number)
}
