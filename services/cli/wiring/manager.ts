import { rm } from 'node:fs/promises'
import { PLUGIN_TABLE } from '../../../plugins/index.ts'
import { VERSION } from '../../../plugins/sdk/release.ts'
import type { Engine } from '../../engine/engine.ts'
import {
  ADMIN,
  ensureAdmin,
  heedClusters,
  issueToken,
  keepForgetting,
  type Launch,
  reviveClusters,
  startServer,
  storeRegistry,
  superviseProviders,
} from '../../manager/index.ts'
import { settings, tokens } from '../../store/index.ts'
import { homeDir, inHome, readIfThere, writePrivate } from '../home.ts'
import { type LocalManager, logFile, managerFile } from '../local-manager.ts'
import { setting } from '../settings.ts'
import { inBackground, openEngine, probesOf, startWorker } from './engine.ts'
import { managerHome } from './home.ts'
import { followCertificate, listening } from './listening.ts'
import { keepRotating } from './log-rotation.ts'
import { serveProbes } from './probes.ts'
import { providerRegistry } from './provider-metrics.ts'
import { ProviderProcesses } from './provider-processes.ts'
import { asService, whenAborted } from './service.ts'
import { period, takeSecret } from './values.ts'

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
export function runManager(
  given: { port?: number; host?: string; background?: boolean },
  signal: AbortSignal,
  onReady: (url: string) => void,
): Promise<void> {
  return asService(async (log, atEnd) => {
    const where = await listening(given)
    const retention = { eventsMs: period('SLIPWAY_EVENT_RETENTION'), auditMs: period('SLIPWAY_AUDIT_RETENTION') }
    const isAlone = !setting('SLIPWAY_DATABASE_URL')
    const adminPassword = takeSecret('SLIPWAY_ADMIN_PASSWORD')
    const { engine, keySource } = await openEngine(log, atEnd, given.background ? 'embedded' : 'manager')
    if (given.background) atEnd(keepRotating(logFile(), log))
    const madeUp = await ensureAdmin(engine, adminPassword)
    if (madeUp) {
      await writePrivate(inHome('admin-password'), `${madeUp}\n`)
      log.info(`The password of the user ${ADMIN} is in ${inHome('admin-password')}`)
    }

    const providers = new ProviderProcesses()
    const probes = probesOf(engine, signal, () => [storeRegistry(engine), providers.vitals().then(providerRegistry)])
    const server = await startServer(
      { engine, keySource, probes, home: managerHome(), builtInPlugins: PLUGIN_TABLE, version: VERSION },
      where,
    )
    // It closes last, so that a command that follows an execution sees it through to the hand-over.
    atEnd(() => server.close())
    atEnd(followCertificate(server, log))
    await serveProbes(probes, atEnd)
    atEnd(await announce(engine, server.localUrl, isAlone))
    const seat = { hostId: engine.settings.hostId, home: homeDir(), url: server.url }
    await engine.store.transaction((tx) => settings.recordSeat(tx, seat))

    await heedClusters(engine)
    await startWorker(engine, atEnd)
    const launch: Launch = (assignment, dismissal) => providers.launch(server.localUrl, assignment, dismissal)
    atEnd(inBackground((ending) => superviseProviders(engine, launch, ending)))
    atEnd(inBackground((ending) => reviveClusters(engine, ending)))
    atEnd(inBackground((ending) => keepForgetting(engine, retention, ending)))

    log.info(`Slipway ${VERSION} listens at ${server.url}`)
    onReady(server.url)
    await whenAborted(signal)
    log.info('Stopping')
  })
}
