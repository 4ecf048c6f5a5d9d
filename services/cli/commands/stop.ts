import { setTimeout as sleep } from 'node:timers/promises'
import { homeDir, readIfThere } from '../home.ts'
import { findLocalManager, isAlive, logFile } from '../local-manager.ts'
import { CliError, type Spec } from '../spec.ts'

const PATIENCE_MS = 60_000

/** A process that has ended stays in the table until its parent asks after it, which in a container may be never. */
async function isRunning(pid: number): Promise<boolean> {
  return isAlive(pid) && !/\) Z /.test((await readIfThere(`/proc/${pid}/stat`).catch(() => '')) ?? '')
}

export const command: Spec<object> = {
  usage: '',
  examples: ['stop'],
  async run(_given, { out }) {
    const manager = await findLocalManager()
    if (!manager) return out.result({ stopped: false }, `No manager runs in ${homeDir()}.`)
    process.kill(manager.pid, 'SIGTERM')
    for (const deadline = Date.now() + PATIENCE_MS; await isRunning(manager.pid); await sleep(20)) {
      if (Date.now() > deadline)
        throw new CliError(`The manager, process ${manager.pid}, is still stopping. See ${logFile()}.`)
    }
    out.result(
      { stopped: true },
      'Stopped the manager. What it built keeps running, and unfinished work goes on at its next start.',
    )
  },
}
