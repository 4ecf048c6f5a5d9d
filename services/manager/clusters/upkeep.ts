import type { Logger } from 'pino'
import type { Engine } from '../../engine/engine.ts'
import { isBeingRestored } from '../../engine/ledger/clusters.ts'
import { tryVisit, type Visitor } from '../../engine/ledger/visit.ts'
import { changes } from '../../engine/queue/changes.ts'
import { messageOf } from '../../engine/refusal.ts'
import { backoffMs } from '../../engine/retry.ts'
import { resources } from '../../store/index.ts'

/** Returns when it is next due, or undefined if a workflow is at the cluster. */
export async function maintainCluster(engine: Engine, key: string, visitor: Visitor): Promise<number | undefined> {
  let dueAt: number | undefined
  await tryVisit(engine, key, visitor, async (visit) => {
    if (isBeingRestored(visit.record)) return
    dueAt = await visit
      .drive(
        visit.record,
        undefined,
        async (driver, resource, context) => driver.maintain?.(resource, context) ?? Number.POSITIVE_INFINITY,
      )
      .catch((error: unknown) => Promise.reject(new Error(visit.failureOf(error).message)))
  })
  return dueAt
}

/** Has a cluster's credentials renewed, and its snapshots taken, until the signal aborts. */
export async function keepUp(engine: Engine, deployment: string, log: Logger, signal: AbortSignal): Promise<void> {
  const { store, clock, random } = engine
  let [dueAt, generation, failures] = [0, 0, 0]
  for await (const _ of changes(engine, 'clusters', signal)) {
    try {
      const [cluster] = await resources.listLive(store.sql, { deployment, kind: 'cluster' })
      if (!cluster || cluster.phase === 'lost' || (cluster.generation === generation && clock.now() < dueAt)) continue
      generation = cluster.generation
      dueAt = (await maintainCluster(engine, cluster.key, { signal })) ?? 0
      failures = 0
    } catch (error) {
      if (signal.aborted) return
      dueAt = clock.now() + backoffMs(++failures, random)
      if (failures === 1)
        log.error(`The cluster's certificates or snapshots are overdue, and will be tried again: ${messageOf(error)}`)
    }
  }
}
