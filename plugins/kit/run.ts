import { spawn } from 'node:child_process'
import { access, constants, stat } from 'node:fs/promises'
import { delimiter, isAbsolute, join } from 'node:path'
import type { Account } from './accounts.ts'

type RunOptions = {
  signal: AbortSignal
  /** Written to the program's standard input. Secrets go here, never in its arguments. */
  input?: string
  /** Replaces the environment. */
  env?: NodeJS.ProcessEnv
  /** Open files that the program inherits, as descriptors 3 and up. */
  descriptors?: number[]
  /** Left out, the caller's own. */
  account?: Account | undefined
}

/** Not on an ordinary user's PATH on Debian, nor on root's after `su`. */
const SYSTEM_FOLDERS = ['/usr/local/sbin', '/usr/sbin', '/sbin']
const STDERR_KEPT = 2000

/** Runs a program, with no shell, and returns its standard output. It settles only once the program has ended. */
export function run(program: string, args: string[], options: RunOptions): Promise<string> {
  const { signal, input, env, account, descriptors = [] } = options
  return new Promise((resolve, reject) => {
    signal.throwIfAborted()
    const child = spawn(program, args, { signal, env, ...account, stdio: ['pipe', 'pipe', 'pipe', ...descriptors] })
    let stdout = ''
    let stderr = ''
    let startFailure: NodeJS.ErrnoException | undefined
    child.stdout?.setEncoding('utf8').on('data', (text: string) => {
      stdout += text
    })
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      stderr = (stderr + text).slice(-STDERR_KEPT)
    })
    // A program may end without reading its input; its exit status tells how it went.
    child.stdin?.on('error', () => {}).end(input)
    child.on('error', (error) => {
      startFailure = error
    })
    // What an aborted program started may keep its pipes open for long.
    child.on('exit', () => {
      if (signal.aborted) for (const pipe of child.stdio) pipe?.destroy()
    })
    child.on('close', (status, killedBy) => {
      if (signal.aborted) return reject(signal.reason)
      if (startFailure) {
        const why = startFailure.code === 'ENOENT' ? 'it is not installed, or not on PATH' : startFailure.message
        return reject(new Error(`Cannot run ${program}: ${why}`, { cause: startFailure }))
      }
      if (status === 0) return resolve(stdout)
      const ending = killedBy ? `was killed by ${killedBy}` : `exited with status ${status}`
      const complaint = stderr.trim()
      reject(new Error(`\`${[program, ...args].join(' ')}\` ${ending}${complaint && `: ${complaint}`}`))
    })
  })
}

/** PATH, followed by the folders that hold system programs. */
export function searchPath(): string {
  const folders = [...(process.env.PATH ?? '').split(delimiter), ...SYSTEM_FOLDERS]
  return [...new Set(folders.filter((folder) => isAbsolute(folder)))].join(delimiter)
}

export async function findProgram(name: string): Promise<string | undefined> {
  for (const folder of searchPath().split(delimiter)) {
    const path = join(folder, name)
    if (await isProgram(path)) return path
  }
  return undefined
}

export async function isProgram(path: string): Promise<boolean> {
  try {
    await access(path, constants.X_OK)
    return (await stat(path)).isFile()
  } catch {
    return false
  }
}
