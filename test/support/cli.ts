// The real command line, as a child process, in a home of its own.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { chmodSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { cacheDir } from './cache.ts'
import { until } from './until.ts'

export const MAIN = fileURLToPath(new URL('../../services/cli/main.js', import.meta.url))
export const inCheckout = (path: string) => fileURLToPath(new URL(`../../../${path}`, import.meta.url))
export const HELLO = inCheckout('blueprints/hello')

type Environment = Record<string, string>

const NO_METADATA = { AWS_EC2_METADATA_DISABLED: 'true', METADATA_SERVER_DETECTION: 'none' }

export async function outputOf(command: string, ended: Promise<{ code: number; stdout: string; stderr: string }>) {
  const { code, stdout, stderr } = await ended
  if (code !== 0) throw new Error(`${command} exited with ${code}: ${stderr}`)
  return stdout
}

export function openHome(t: { teardown(step: () => unknown): void }, settings: Environment = {}) {
  // /tmp may be too small for machines' disks, and is often memory, where a sync costs nothing.
  const folder = mkdtempSync('/var/tmp/slipway-home-')
  // Scripts run as nobody, and meet their tests here.
  chmodSync(folder, 0o777)
  const home = settings.SLIPWAY_HOME ?? join(folder, 'home')
  const basics = { PATH: process.env.PATH, HOME: folder, SLIPWAY_HOME: home, SLIPWAY_CACHE: cacheDir }
  const env = { ...basics, ...NO_METADATA, ...settings }
  const children = new Set<ReturnType<typeof spawn>>()

  function launch(program: string, args: string[], more: Environment = {}) {
    const child = spawn(program, args, { cwd: folder, env: { ...env, ...more } })
    const printed = { stdout: '', stderr: '' }
    for (const stream of ['stdout', 'stderr'])
      child[stream].setEncoding('utf8').on('data', (text) => (printed[stream] += text))
    children.add(child)
    const ended = once(child, 'close').then(([code]) => (children.delete(child), { code, ...printed }))
    return { child, printed, ended }
  }

  const start = (args: string[], more?: Environment) => launch(process.execPath, [MAIN, ...args], more)

  function attempt(args: string[], { input = '', env: more = {} } = {}) {
    const { child, ended } = start(args, more)
    child.stdin.on('error', () => {}).end(input)
    return ended
  }

  /** Throws unless it succeeds. */
  const slipway = (...args: string[]) => outputOf(`slipway ${args.join(' ')}`, attempt(args))

  t.teardown(async () => {
    await Promise.all([...children].filter((child) => child.kill('SIGKILL')).map((child) => once(child, 'exit')))
    await attempt(['stop'])
    rmSync(folder, { recursive: true, force: true })
  })

  return {
    folder,
    home,
    launch,
    start,
    attempt,
    slipway,
    /** Runs another program, and throws unless it succeeds. */
    run: (program: string, args: string[], more?: Environment) => outputOf(program, launch(program, args, more).ended),
    json: async (...args: string[]) => JSON.parse(await slipway(...args, '--json')),
    manager: () => JSON.parse(readFileSync(join(home, 'manager.json'), 'utf8')),
    /** Starts `serve` or `worker` in the foreground, and waits until it says that it is ready. */
    service: async (name: 'serve' | 'worker', more?: Environment) => {
      const running = start([name], { SLIPWAY_PORT: '0', ...more })
      await until(() => running.printed.stdout !== '' || running.child.exitCode !== null)
      if (running.child.exitCode !== null) throw new Error(running.printed.stderr)
      return running
    },
  }
}

export type Home = ReturnType<typeof openHome>

export function filesUnder(folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
}
