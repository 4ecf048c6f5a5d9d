import { stat } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { PluginError } from '../../sdk/index.ts'
import { isProgram } from '../run.ts'
import { inSandbox } from '../sandbox.ts'
import { supervise } from '../supervise.ts'
import { ctxUrlOf, FOLDER_VARIABLE, type Job, launchLine, type Site } from './job.ts'

const BASH = '/bin/bash'

/** Where the worker runs. */
export const here: Site = (job) =>
  inSandbox(job.files, async ({ folder, account, env: basics }) => {
    const { ctx, signal, onLine } = job
    const env = {
      ...basics,
      ...job.env,
      [FOLDER_VARIABLE]: folder,
      // A rendered file may hold a secret, and every run here can read what another leaves in /tmp.
      SLIPWAY_DOWNLOADS: folder,
      ...(ctx && { CTX_SOCKET_URL: ctxUrlOf(ctx.port, ctx.token) }),
    }
    const how = { cwd: folder, env, account, signal, onLine }
    const ending = await supervise(BASH, ['--norc', '-c', launchLine(job)], how).catch(explain)
    if (ending.status !== 0 && (await forbidsPrograms(folder, job)))
      onLine(`${dirname(folder)} is mounted noexec. Give the worker a TMPDIR in which programs may run.`, 'stderr')
    return ending
  })

function explain(error: NodeJS.ErrnoException): never {
  if (error.code === 'E2BIG')
    throw new PluginError('invalid', 'Its inputs are too large for an environment. Read them with `ctx` instead.')
  if (error.code === 'ENOENT') throw new Error(`It needs ${BASH}, which this worker does not have.`, { cause: error })
  throw error
}

/** Docker mounts a tmpfs so unless it is told otherwise, and Bash then says only that permission is denied. */
async function forbidsPrograms(folder: string, { files }: Job): Promise<boolean> {
  const [name] = Object.keys(files)
  if (name === undefined) return false
  const file = join(folder, name)
  const found = await stat(file).catch(() => undefined)
  return found?.isFile() === true && (found.mode & 0o100) !== 0 && !(await isProgram(file))
}
