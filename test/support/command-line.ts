// The `slipway` command, run as its users run it.
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'

export const MAIN = fileURLToPath(new URL('../../services/cli/main.js', import.meta.url))

type Settings = { SLIPWAY_HOME: string } & Record<string, string>

/** With CI set, no manager starts by itself. */
const environmentOf = (settings: Settings) => ({ ...process.env, CI: 'true', ...settings })

export function slipway(settings: Settings, ...args: string[]) {
  return promisify(execFile)(process.execPath, [MAIN, ...args], { env: environmentOf(settings), maxBuffer: Infinity })
}

/** Has a manager of its own running for `work`. */
export async function withManager<Result>(settings: Settings, work: (pid: number) => Promise<Result>) {
  const manager = spawn(process.execPath, [MAIN, 'serve', '--port', '0'], { env: environmentOf(settings) })
  const ended = once(manager, 'close')
  let output = ''
  await new Promise((resolve, reject) => {
    for (const stream of [manager.stdout, manager.stderr]) {
      stream.on('data', (text) => (output += text).includes('Listening at') && resolve(undefined))
    }
    ended.then(() => reject(new Error(`The manager ended:\n${output}`)), reject)
  })
  try {
    return await work(manager.pid)
  } finally {
    manager.kill()
    await ended
  }
}
