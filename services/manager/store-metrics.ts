import { Gauge, Registry } from 'prom-client'
import type { Engine } from '../engine/engine.ts'
import { askBriefly } from '../engine/health.ts'
import { standingClusters } from '../engine/ledger/clusters.ts'
import { reasonToIdle } from '../engine/standing.ts'
import { workloadOf } from '../store/index.ts'

/** The state of the whole store, which each of its managers reports alike. */
export async function storeRegistry(engine: Engine): Promise<Registry> {
  const { store, clock } = engine
  const registry = new Registry()
  const gauge = (name: string, help: string, ...labelNames: string[]): Gauge =>
    new Gauge({ name, help, labelNames, registers: [registry] })

  const now = clock.now()
  const seen = await askBriefly(engine, async () => ({
    ...(await workloadOf(store.sql, now)),
    clusters: await standingClusters(store.sql),
    isActing: !store.vault.fault && !(await reasonToIdle(store)),
  }))
  gauge('slipway_store_up', '1 when the store answers. Otherwise the figures that come from it are left out').set(
    Number(Boolean(seen)),
  )
  if (!seen) return registry

  gauge('slipway_acting', '0 when the manager only observes, has the wrong key, or another has taken over').set(
    Number(seen.isActing),
  )
  gauge('slipway_workers', "Living workers, the managers' own included").set(seen.workers)
  const clusters = gauge('slipway_cluster', '1 for each cluster that should have a provider', 'cluster')
  for (const { key } of seen.clusters) clusters.set({ cluster: key }, 1)
  const waiting = gauge('slipway_queue_waiting_jobs', 'Jobs that are due, and that no worker has taken', 'lane')
  const oldest = gauge('slipway_queue_oldest_job_seconds', 'The age of the oldest of them', 'lane')
  for (const { lane, count, since } of seen.waiting) {
    waiting.set({ lane }, count)
    oldest.set({ lane }, (now - since) / 1000)
  }
  const unfinished = gauge('slipway_executions', 'Executions that have not ended', 'status')
  for (const { status, count } of seen.executions) unfinished.set({ status }, count)
  const rows = gauge('slipway_resources', "The ledger's live rows", 'kind', 'phase')
  const failingRows = gauge('slipway_resources_failing', 'Those whose last call failed', 'kind', 'phase')
  for (const { kind, phase, count, failing } of seen.resources) {
    rows.set({ kind, phase }, count)
    failingRows.set({ kind, phase }, failing)
  }
  return registry
}
