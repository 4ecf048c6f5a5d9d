import type { Logger } from 'pino'
import type { ClusterSample } from '../../client/index.ts'
import { LONGEST_HISTORY_HOURS } from '../../client/schemas/clusters.ts'
import type { Engine } from '../../engine/engine.ts'
import { FaultLog } from '../../engine/fault-log.ts'
import { isStanding } from '../../engine/ledger/clusters.ts'
import { toResource } from '../../engine/ledger/records.ts'
import { clusterSamples, type DeploymentRecord, deployments, resources } from '../../store/index.ts'
import { iso } from '../times.ts'
import { machinesOf, totalOf } from './machines.ts'

const HOUR_MS = 60 * 60_000
const EVERY_MS = 10_000
const MOST_POINTS = 360

async function sample({ store, clock }: Engine, deployment: string): Promise<void> {
  const kinds = ['cluster', 'pool', 'machine'] as const
  const live = await Promise.all(kinds.map((kind) => resources.listLive(store.sql, { deployment, kind })))
  // Nobody looks once the uninstall has begun, so its outcome is noted then.
  const machines = live[0]?.some(isStanding) ? machinesOf(live.flat().map(toResource)) : []
  const now = { deployment, at: clock.now(), machines: machines.length, costPerHour: totalOf(machines) }
  const last = await clusterSamples.heldAt(store.sql, deployment, now.at)
  if (last?.machines === now.machines && last.costPerHour === now.costPerHour) return
  await store.transaction((tx) => clusterSamples.add(tx, now, now.at - LONGEST_HISTORY_HOURS * HOUR_MS))
}

/** Notes each change of a cluster's size and cost until the signal aborts. */
export async function recordHistory(engine: Engine, uid: string, log: Logger, signal: AbortSignal): Promise<void> {
  let sampled: number | undefined
  async function look(): Promise<void> {
    const revision = (await deployments.findByUid(engine.store.sql, uid))?.ledgerRevision
    if (revision === undefined || revision === sampled) return
    await sample(engine, uid)
    sampled = revision
  }
  const faults = new FaultLog((fault) => log.warn(`The cluster's size was not noted: ${fault}`))
  for (;;) {
    await faults.watch(look())
    if (signal.aborted) return
    await engine.clock.sleep(EVERY_MS, signal)
  }
}

export async function historyOf(
  { store, clock }: Engine,
  { uid, createdAt }: DeploymentRecord,
  hours: number,
): Promise<ClusterSample[]> {
  const now = clock.now()
  // A young cluster's few hours are told in all the detail that there is room for.
  const since = Math.max(now - hours * HOUR_MS, createdAt)
  const before = await clusterSamples.heldAt(store.sql, uid, since)
  const later = await clusterSamples.after(store.sql, uid, since, Math.max((now - since) / MOST_POINTS, 1))
  return [...(before ? [{ ...before, at: since }] : []), ...later].map(({ at, machines, costPerHour }) => ({
    at: iso(at),
    machines,
    cost_per_hour: costPerHour,
  }))
}
