import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import type { Vitals } from '../../client/monitoring.ts'
import type { Assignment } from '../../manager/index.ts'
import { MAIN, PROVIDER_NODE_FLAGS } from '../invocation.ts'
import type { Briefing } from './provider.ts'

/** How long a provider gets to give up its Lease. */
const GRACE_MS = 5000
const ANSWER_MS = 2000
const ASK_EVERY_MS = 20_000
const MOST_SILENCES = 6

async function vitalsOf(child: ChildProcess): Promise<Vitals[]> {
  child.send('vitals', () => {})
  return once(child, 'message', { signal: AbortSignal.timeout(ANSWER_MS) }).then(
    ([vitals]) => [vitals],
    () => [],
  )
}

/** Kills one that has hung, so that it is started again. */
function watchOver(child: ChildProcess, everyMs: number): void {
  let silences = 0
  const ask = async (): Promise<void> => {
    silences = (await vitalsOf(child)).length > 0 ? 0 : silences + 1
    if (silences >= MOST_SILENCES) child.kill('SIGKILL')
  }
  const timer = setInterval(() => void ask(), everyMs).unref()
  child.once('close', () => clearInterval(timer))
}

/** The providers that a manager runs as its children. */
export class ProviderProcesses {
  readonly #children = new Set<ChildProcess>()
  readonly #askEveryMs: number

  constructor(askEveryMs = ASK_EVERY_MS) {
    this.#askEveryMs = askEveryMs
  }

  /** The secrets go down a pipe, which no process list shows. It closes when the manager dies, and that ends the child. */
  launch(url: string, { deploymentId, token, kubeconfig }: Assignment, signal: AbortSignal): Promise<string> {
    signal.throwIfAborted()
    const args = [...PROVIDER_NODE_FLAGS, MAIN, 'provider', '--supervised', '--deployment-id', deploymentId]
    const child = spawn(process.execPath, args, { stdio: ['pipe', 'ignore', 'inherit', 'ipc'] }).setMaxListeners(0)
    child.stdin?.on('error', () => {}).write(`${JSON.stringify({ url, token, kubeconfig } satisfies Briefing)}\n`)
    const dismiss = (): void => {
      child.stdin?.end()
      setTimeout(() => child.kill('SIGKILL'), GRACE_MS).unref()
    }
    signal.addEventListener('abort', dismiss)
    this.#children.add(child)
    watchOver(child, this.#askEveryMs)
    return new Promise<string>((resolve, reject) => {
      child
        .on('error', reject)
        .once('exit', (code, killer) => resolve(killer ? `it got ${killer}` : `it exited with ${code}`))
    }).finally(() => {
      signal.removeEventListener('abort', dismiss)
      this.#children.delete(child)
    })
  }

  /** Of those that answer. */
  async vitals(): Promise<Vitals[]> {
    return (await Promise.all([...this.#children].filter(({ connected }) => connected).map(vitalsOf))).flat()
  }
}
