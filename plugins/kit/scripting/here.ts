import { PluginError } from '../../sdk/index.ts'
import { inSandbox } from '../sandbox.ts'
import { supervise } from '../supervise.ts'
import { ctxUrlOf, FOLDER_VARIABLE, launchLine, type Site } from './job.ts'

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
    try {
      return await supervise('/bin/bash', ['--norc', '-c', launchLine(job)], {
        cwd: folder,
        env,
        account,
        signal,
        onLine,
      })
    } catch (error) {
      if (Object(error).code !== 'E2BIG') throw error
      throw new PluginError('invalid', 'Its inputs are too large for an environment. Read them with `ctx` instead.')
    }
  })
