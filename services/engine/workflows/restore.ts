import { z } from 'zod'
import type { ClusterSpec, EtcdSnapshot } from '../../../plugins/sdk/index.ts'
import { etcdSnapshots, type ResourceRecord } from '../../store/index.ts'
import { isAttachedCluster, machineKeysOf } from '../ledger/clusters.ts'
import { Refusal } from '../refusal.ts'
import { builtInTask } from './graph.ts'
import { refuseIf } from './kubernetes-version.ts'
import { flag, text } from './parameters.ts'
import { clusterAmong } from './upgrade-plan.ts'
import { defineWorkflow, mustSucceed, type Run, type Situation } from './workflow.ts'

async function builtCluster(situation: Situation): Promise<ResourceRecord> {
  const cluster = clusterAmong(await situation.liveResources(), situation)
  if (isAttachedCluster(cluster))
    refuseIf(
      `Slipway did not build the cluster of '${situation.deployment.record.id}', and does not look after its etcd.`,
    )
  return cluster
}

export const snapshotCluster = defineWorkflow({
  parameters: z.object({}),
  preflight: builtCluster,
  async run(run) {
    mustSucceed(
      await run.perform('snapshot', async () => [
        { ...builtInTask((await builtCluster(run)).owner, 'cluster.snapshot', { reason: 'asked for' }), retries: 1 },
      ]),
    )
  },
})

async function snapshotFor(
  { engine, deployment: { record } }: Situation,
  id: string | undefined,
): Promise<EtcdSnapshot> {
  const all = await etcdSnapshots.ofDeployment(engine.store.sql, record.uid)
  const snapshot = id ? all.find((one) => one.id === id) : all[0]
  if (snapshot) return snapshot
  const known = all.length > 0 ? `It has: ${all.map((one) => one.id).join(', ')}.` : 'It has none.'
  throw new Refusal(
    'not_found_error',
    `The etcd snapshot ${id ? `'${id}' ` : ''}of '${record.id}' was not found. ${known}`,
  )
}

/** So that going back can itself be undone. A control plane that does not answer may be past giving one. */
async function snapshotWhatStands(run: Run, cluster: string): Promise<void> {
  const { failures } = await run.perform('probe', () => [
    { ...builtInTask(cluster, 'cluster.probe'), ignoreFailure: true },
  ])
  const task = builtInTask(cluster, 'cluster.snapshot', { reason: 'before a restore' })
  mustSucceed(
    await run.perform('snapshot', () => [{ ...task, retries: 2, ...(failures.length > 0 && { ignoreFailure: true }) }]),
  )
}

export const restoreCluster = defineWorkflow({
  parameters: z.object({ snapshot: text.optional(), roll_back: flag(false) }),
  async preflight(situation, { snapshot }) {
    await builtCluster(situation)
    await snapshotFor(situation, snapshot)
  },
  async run(run, given) {
    const { cluster, machines, balancers, snapshot, now } = await run.decide('plan', async () => {
      const [live, { owner, spec }, { id, at }] = [
        await run.liveResources(),
        await builtCluster(run),
        await snapshotFor(run, given.snapshot),
      ]
      const ownersOf = (keys: unknown[]): string[] =>
        live.filter(({ key }) => keys.includes(key)).map((record) => record.owner)
      return {
        cluster: owner,
        machines: ownersOf(machineKeysOf(spec as ClusterSpec)),
        balancers: ownersOf(Object.values(Object(spec.balancers))),
        snapshot: { id, at },
        now: run.engine.clock.now(),
      }
    })
    const confirming = { ...builtInTask(cluster, 'cluster.confirm_lost', snapshot), retries: 0 }
    if (!given.roll_back) mustSucceed(await run.perform('confirm', () => [confirming]))
    mustSucceed(await run.perform('machines', () => machines.map((id) => builtInTask(id, 'machine.revive'))))
    mustSucceed(await run.perform('balancers', () => balancers.map((id) => builtInTask(id, 'load_balancer.update'))))
    if (given.roll_back) await snapshotWhatStands(run, cluster)
    mustSucceed(
      await run.perform('restore', () => [builtInTask(cluster, 'cluster.restore', { snapshot: snapshot.id, at: now })]),
    )
  },
})
