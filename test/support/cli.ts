// The real command line, as a child process, in a home of its own.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { until } from './until.ts'

export const MAIN = fileURLToPath(new URL('../../services/cli/main.js', import.meta.url))
export const HELLO = fileURLToPath(new URL('../../../blueprints/hello', import.meta.url))

type Environment = Record<string, string>

export function openHome(t: { teardown(step: () => unknown): void }, settings: Environment = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'slipway-home-'))
  const home = join(folder, 'home')
  const env = { PATH: process.env.PATH, HOME: folder, SLIPWAY_HOME: home, ...settings }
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
  async function slipway(...args: string[]) {
    const { code, stdout, stderr } = await attempt(args)
    if (code !== 0) throw new Error(`slipway ${args.join(' ')} exited with ${code}: ${stderr}`)
    return stdout
  }

  t.teardown(async () => {
    for (const child of children) child.kill('SIGKILL')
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
    json: async (...args: string[]) => JSON.parse(await slipway(...args, '--json')),
    manager: () => JSON.parse(readFileSync(join(home, 'manager.json'), 'utf8')),
    /** Starts `serve` or `worker` in the foreground, and waits until it says that it is ready. */
    service: async (...args: string[]) => {
      const running = start(args)
      await until(() => running.printed.stdout !== '' || running.child.exitCode !== null)
      if (running.child.exitCode !== null) throw new Error(running.printed.stderr)
      return running
    },
  }
}

export function filesUnder(folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
}

/** Each process's id, its arguments and its parent's id. */
export function processes() {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        const args = readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ')
        return [
          {
            pid: Number(pid),
            args,
            parent: Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]),
          },
        ]
      } catch {
        // It has ended meanwhile.
        return []
      }
    })
}
