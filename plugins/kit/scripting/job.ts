import type { OnLine } from '../output.ts'
import { quote } from '../../sdk/posix.ts'
import type { Files } from '../sandbox.ts'
import type { Ending } from '../supervise.ts'

/** Holds the path of the job's own folder, which is also first on its PATH. */
export const FOLDER_VARIABLE = 'SLIPWAY_FOLDER'

/** One run of someone else's code, wherever that is. */
export type Job = {
  files: Files
  /** For Bash. It is in a process's arguments, so what may be secret belongs in `files` or `env`. */
  command: string
  env: Record<string, string>
  /** Left out, the job's folder. */
  cwd?: string | undefined
  /** Where `ctx` is served on this computer's loopback. */
  ctx?: { port: number; token: string } | undefined
  signal: AbortSignal
  onLine: OnLine
}

/** A place where jobs run. */
export type Site = (job: Job) => Promise<Ending>

export const inFolder = (name: string): string => `"$${FOLDER_VARIABLE}"/${name}`

export const ctxUrlOf = (port: number, token: string): string => `http://127.0.0.1:${port}/${token}`

/** Finishes a job's set-up, in the same way everywhere. */
export function launchLine({ command, cwd }: Job): string {
  return `PATH=$${FOLDER_VARIABLE}:$PATH; cd ${cwd === undefined ? inFolder('') : quote(cwd)} || exit; ${command}`
}
