import type { Engine } from '../../engine/engine.ts'
import { startExecution } from '../../engine/executions.ts'
import { standingClusters } from '../../engine/ledger/clusters.ts'
import { visit } from '../../engine/ledger/visit.ts'
import { messageOf } from '../../engine/refusal.ts'
import { reasonToIdle } from '../../engine/standing.ts'
import { type DeploymentRecord, deployments, executions, resources } from '../../store/index.ts'

/** One machine may have stopped for any reason. All of them stop when their host does. */
async function hasStoppedWhole(engine: Engine, deployment: string, signal: AbortSignal): Promise<boolean> {
  const machines = await resources.listLive(engine.store.sql, { deployment, kind: 'machine', phase: 'ready' })
  const statuses = new Set<unknown>()
  for (const { key } of machines) {
    await visit(engine, key, { signal }, async (turn) => void statuses.add((await turn.lookUp())?.status))
    if (statuses.has('running')) return false
  }
  return statuses.has('stopped')
}

async function revive(engine: Engine, deployment: DeploymentRecord, signal: AbortSignal): Promise<void> {
  const unfinished = await executions.unfinished(engine.store.sql, deployment.uid)
  if (unfinished.some(({ definition }) => definition === 'heal' || definition === 'uninstall')) return
  if (!(await hasStoppedWhole(engine, deployment.uid, signal))) return
  // Nobody is watching, so nothing may be replaced.
  const request = { workflow: 'heal', parameters: { allow_reinstall: false }, queue: true }
  const { id } = await startExecution(engine, deployment.createdBy, deployment, request)
  engine.log.info(
    { deployment: deployment.id, execution: id },
    'Every machine of the cluster has stopped, as after a reboot. They are being started again',
  )
}

/** Heals the clusters whose machines live on this computer, and went down with it. */
export async function reviveClusters(engine: Engine, signal: AbortSignal): Promise<void> {
  const { store, settings, log } = engine
  const complain = (error: unknown, deployment?: string): void => {
    if (!signal.aborted)
      log.error({ deployment }, `If a cluster has stopped, run its heal workflow: ${messageOf(error)}`)
  }
  try {
    if (await reasonToIdle(store)) return
    for (const cluster of await standingClusters(store.sql)) {
      const deployment = await deployments.findByUid(store.sql, cluster.deployment)
      if (deployment?.host === settings.hostId)
        await revive(engine, deployment, signal).catch((error: unknown) => complain(error, deployment.id))
    }
  } catch (error) {
    complain(error)
  }
}
