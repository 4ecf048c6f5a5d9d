import { z } from 'zod'
import { type BuildContext, ClusterApi, lockBinaries } from '../../kit/bootstrap/index.ts'
import { operation, operationWith } from '../../kit/operations.ts'
import { type OperationContext, PluginError, type Resource } from '../../sdk/index.ts'
import { compareVersions } from '../../sdk/release.ts'
import { type MemberContext, membersOf } from '../drivers/members.ts'
import { snapshotCluster } from '../drivers/upkeep.ts'
import { made } from '../resources.ts'
import { machine } from './machine.ts'
import { allOfKind, installed, ownResource } from './node.ts'

// The steps of a cluster's snapshot, upgrade and restore. No blueprint maps them, so a deployment of any age has them.

async function onCloudOf({ key }: Resource, context: OperationContext): Promise<MemberContext & BuildContext> {
  const rows = await context.ledger.list({ kind: 'machine' })
  const resource = async (wanted: string): Promise<Resource> =>
    rows.find((row) => row.key === wanted) ?? ({ phase: 'deleted' } as Resource)
  return { ...context, iaas: await context.ledger.cloudOf(key), resource }
}

export const snapshot = operationWith(z.object({ reason: z.string() }), async ({ reason }, context) => {
  const cluster = made(await installed('cluster', context), 'cluster')
  const { spec, state } = cluster
  if (spec.attached) throw new PluginError('invalid', 'Slipway did not build this cluster, and cannot reach its etcd.')
  const { id, size } = await snapshotCluster({ spec, state }, reason, await onCloudOf(cluster, context))
  context.log('info', `Took the etcd snapshot ${id}, of ${Math.ceil(size / 1024)} kB`)
})

async function refuseAhead(version: string, context: OperationContext): Promise<void> {
  const { gitVersion } = JSON.parse(await ClusterApi.use(context, (api) => api.get('/version')))
  const minor = (text: string): string => text.replace(/^v?(\d+\.\d+).*/, '$1')
  if (compareVersions(minor(version), minor(gitVersion)) <= 0) return
  throw new PluginError(
    'invalid',
    `The API server runs ${gitVersion}, and no node may be newer. Upgrade it to ${version} first.`,
  )
}

/** Finds out that a version is to be had, before anything depends on that. */
export const prepareUpgrade = operationWith(z.object({ version: z.string() }), async ({ version }, context) => {
  const cluster = await installed('cluster', context)
  const spec = { ...cluster.spec, kubernetesVersion: version }
  if (spec.attached) await refuseAhead(version, context)
  else {
    // An earlier release did not record the version that runs, and the spec is about to name another.
    if (!cluster.state?.kubernetesVersion) await context.ledger.converge(cluster.key)
    const cloud = await onCloudOf(cluster, context)
    for (const { architecture } of await membersOf(spec, cloud))
      await lockBinaries('controlPlane', spec, architecture, cloud)
  }
  for (const pool of await allOfKind('pool', context)) {
    // One from an earlier release has no recipe, and would give new nodes the version that is yet to come.
    if (!pool.state?.recipe) await context.ledger.converge(pool.key)
    const cloud = await onCloudOf(pool, context)
    for (const architecture of new Set(pool.state?.offerings.map((offering) => offering.architecture))) {
      await lockBinaries('worker', spec, architecture, cloud)
    }
  }
})

/** A machine that is stopped or out of reach may hold a whole etcd, so silence is not enough. */
export const confirmLost = operationWith(z.object({ id: z.string(), at: z.number() }), async ({ id, at }, context) => {
  const finding = await context.ledger.check((await installed('cluster', context)).key).then(
    ({ phase }) => phase !== 'lost' && 'A machine still holds the control plane',
    (error: Error) => `A machine may still hold the control plane (${error.message})`,
  )
  if (!finding) return
  throw new PluginError(
    'invalid',
    `${finding}, which would lose all that has changed since the snapshot ${id}, of ${new Date(at).toISOString()}. Nothing was changed. The heal workflow may bring it back whole. To go ahead, start afresh with --roll-back.`,
  )
})

/** Starts a machine that has stopped, and makes one that is gone anew, at its address. */
export const revive = operation(async (context) => {
  const { ledger, instance } = context
  const known = await ownResource('machine', context)
  if (known && (await ledger.converge(known.key)).phase === 'lost') {
    const { kind, name, parent, spec, state } = known
    context.log('info', `The machine of ${instance.id} is gone, and is made anew`)
    await ledger.ensure({ kind, name, parent, spec: { ...spec, ...(state && { address: state.privateAddress }) } })
  }
  await machine.create.run({}, context)
})

export const restore = operationWith(z.object({ snapshot: z.string(), at: z.number() }), async (asked, context) => {
  const { kind, name, parent, spec } = await installed('cluster', context)
  if (spec.attached) throw new PluginError('invalid', 'Slipway did not build this cluster, and cannot restore it.')
  const before = context.instance.runtimeProperties.endpoint
  const { endpoint } = made(
    await context.ledger.ensure({ kind, name, parent, spec: { ...spec, restore: asked } }),
    kind,
  ).state
  if (endpoint !== before)
    context.log('warning', `Its cloud gave it another address. Issue new kubeconfigs, for ${endpoint}.`)
  context.instance.runtimeProperties.endpoint = endpoint
})
