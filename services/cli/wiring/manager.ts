import { spawn } from 'node:child_process'
import { rm } from 'node:fs/promises'
import { PLUGIN_TABLE } from '../../../plugins/index.ts'
import { VERSION } from '../../../plugins/sdk/release.ts'
import type { Engine } from '../../engine/engine.ts'
import {
  ADMIN,
  type Assignment,
  ensureAdmin,
  heedClusters,
  issueToken,
  type Listening,
  startServer,
  superviseProviders,
} from '../../manager/index.ts'
import { settings, tokens } from '../../store/index.ts'
import { homeDir, inHome, readIfThere, writePrivate } from '../home.ts'
import { MAIN, PROVIDER_NODE_FLAGS } from '../invocation.ts'
import { type LocalManager, managerFile } from '../local-manager.ts'
import { inBackground, openEngine, startWorker } from './engine.ts'
import { managerHome } from './home.ts'
import type { Briefing } from './provider.ts'
import { openLog, whenAborted, withTeardown } from './service.ts'
import { takeSecret } from './settings.ts'

/** How long a provider gets to give up its Lease. */
const PROVIDER_GRACE_MS = 5000

/** The secrets go down a pipe, which no process list shows. It closes when the manager dies, and that ends the child. */
function launchProvider(
  url: string,
  { deploymentId, token, kubeconfig }: Assignment,
  signal: AbortSignal,
): Promise<string> {
  signal.throwIfAborted()
  const child = spawn(
    process.execPath,
    [...PROVIDER_NODE_FLAGS, MAIN, 'provider', '--supervised', '--deployment-id', deploymentId],
    {
      stdio: ['pipe', 'ignore', 'inherit'],
    },
  )
  child.stdin.on('error', () => {}).write(`${JSON.stringify({ url, token, kubeconfig } satisfies Briefing)}\n`)
  const dismiss = (): void => {
    child.stdin.end()
    setTimeout(() => child.kill('SIGKILL'), PROVIDER_GRACE_MS).unref()
  }
  signal.addEventListener('abort', dismiss)
  return new Promise<string>((resolve, reject) => {
    child
      .once('error', reject)
      .once('exit', (code, killer) => resolve(killer ? `it got ${killer}` : `it exited with ${code}`))
  }).finally(() => signal.removeEventListener('abort', dismiss))
}

/** Tells this home's commands where the manager is. Returns the function that takes that back. */
async function announce(engine: Engine, url: string, isAlone: boolean): Promise<() => Promise<void>> {
  const description = `${engine.settings.hostId}${isAlone ? '' : ` ${url}`}`
  const token = await issueToken(engine, { username: ADMIN, deployment: null, description, expiresAt: null })
  const text = `${JSON.stringify({ pid: process.pid, url, token: token.value } satisfies LocalManager)}\n`
  await writePrivate(managerFile(), text)
  return async () => {
    if ((await readIfThere(managerFile())) === text) await rm(managerFile())
    await engine.store.transaction((tx) => tokens.remove(tx, token.id))
  }
}

/** Runs a manager and its worker until the signal aborts. */
export async function runManager(
  { isEmbedded, ...listening }: Listening & { isEmbedded: boolean },
  signal: AbortSignal,
  onReady: (url: string) => void,
): Promise<void> {
  const log = openLog()
  const isAlone = !process.env.SLIPWAY_DATABASE_URL
  const adminPassword = takeSecret('SLIPWAY_ADMIN_PASSWORD')

  await withTeardown(log, async (atEnd) => {
    const { engine, keySource } = await openEngine(log, atEnd, isEmbedded)
    const madeUp = await ensureAdmin(engine, adminPassword)
    if (madeUp) {
      await writePrivate(inHome('admin-password'), `${madeUp}\n`)
      log.info(`The password of the user ${ADMIN} is in ${inHome('admin-password')}`)
    }
    const server = await startServer(
      { engine, keySource, home: managerHome(), builtInPlugins: PLUGIN_TABLE, version: VERSION },
      listening,
    )
    // It closes last, so that a command that follows an execution sees it through to the hand-over.
    atEnd(() => server.close())
    atEnd(await announce(engine, server.localUrl, isAlone))
    const seat = { hostId: engine.settings.hostId, home: homeDir(), url: server.url }
    await engine.store.transaction((tx) => settings.recordSeat(tx, seat))
    await heedClusters(engine)
    await startWorker(engine, atEnd)
    atEnd(
      inBackground((ending) =>
        superviseProviders(
          engine,
          (assignment, dismissal) => launchProvider(server.localUrl, assignment, dismissal),
          ending,
        ),
      ),
    )

    log.info(`Slipway ${VERSION} listens at ${server.url}`)
    onReady(server.url)
    await whenAborted(signal)
    log.info('Stopping')
  })
}
