import {
  buildControlPlane,
  type Cluster,
  type Destination,
  dnsAddressOf,
  endpointAt,
  forgetCluster,
  holdsCluster,
  onMachine,
  resetControlPlane,
  restoreControlPlane,
} from '../../kit/bootstrap/index.ts'
import {
  type BuiltClusterSpec,
  type DriverContext,
  type Machine,
  PluginError,
  type Resource,
  type ResourceDriver,
} from '../../sdk/index.ts'
import { settleAftermath } from './aftermath.ts'
import { attach, detach, isAttached } from './attached/index.ts'
import { ensureAutoscalerKeys } from './autoscaler-keys.ts'
import { readManifests } from './manifests.ts'
import { machineKeysOf, membersOf } from './members.ts'
import { setMetricsServer } from './metrics-server.ts'
import { cloudIdOf, type Relations, related } from './related.ts'
import { maintain } from './upkeep.ts'
import { offerSnapshots } from './volume-snapshots.ts'

type Context = DriverContext<'cluster'>

type Built = { key: string; parent: string | null; spec: BuiltClusterSpec }

async function clusterOf(context: Relations, { key, parent, spec }: Built): Promise<Cluster> {
  const cluster = { key, network: parent ?? '', spec }
  if (spec.balancers) {
    const addressOf = async (key: string): Promise<string> =>
      (await related(context, key, 'load_balancer')).state.address
    const { forUsers, forNodes } = spec.balancers
    return { ...cluster, addresses: { forUsers: await addressOf(forUsers), forNodes: await addressOf(forNodes) } }
  }
  const { publicAddress, privateAddress } = (await related(context, spec.controlPlane, 'machine')).state
  return { ...cluster, addresses: { forUsers: publicAddress ?? privateAddress, forNodes: privateAddress } }
}

/** The cluster as a worker on a network reaches it. The overlay leads to another network's machines, not its balancers. */
export async function destinationOf(
  { key, parent, spec }: Resource<'cluster'>,
  network: string,
  context: Relations,
): Promise<Destination> {
  if (spec.attached) return { spec, endpoint: spec.attached.nodeEndpoint, dnsAddress: spec.attached.dnsAddress }
  const { addresses } = await clusterOf(context, { key, parent, spec })
  const isOutside = spec.overlay && spec.balancers && network !== parent
  const endpoint = endpointAt(isOutside ? addresses.forUsers : addresses.forNodes)
  return { spec, endpoint, dnsAddress: dnsAddressOf(spec) }
}

export const cluster: ResourceDriver<'cluster'> = {
  async ensure(resource, context) {
    const { key, parent, spec, state } = resource
    if (spec.attached) return attach(key, spec, context)
    const [first, ...others] = await membersOf(spec, context)
    if (!first)
      throw new PluginError(
        'invalid',
        `The control plane's machines are gone. Run \`slipway clusters restore ${resource.deployment}\`.`,
      )
    const built = await clusterOf(context, { key, parent, spec })
    const restoring = spec.restore?.at === state?.restoredAt ? undefined : spec.restore
    if (restoring) await restoreControlPlane(built, [first, ...others], restoring.snapshot, context)

    const manifests = [await readManifests('provider'), await readManifests('storage')]
    const endpoint = await buildControlPlane(built, [first, ...others], manifests, context)
    await Promise.all([
      offerSnapshots(context),
      setMetricsServer(spec, context),
      ensureAutoscalerKeys(spec, first, context),
    ])
    if (restoring)
      await settleAftermath({ ...context, destinationFor: (network) => destinationOf(resource, network, context) })
    return {
      endpoint,
      pricePerHour: others.reduce((sum, other) => sum + other.pricePerHour, first.pricePerHour),
      kubernetesVersion: spec.kubernetesVersion,
      ...(spec.restore && { restoredAt: spec.restore.at }),
    }
  },

  maintain,

  /** It is there while any machine holds it, and gone only when none does for certain. */
  async find(resource, context) {
    if (resource.spec.attached)
      return (await isAttached(resource.key, context)) ? (resource.state ?? undefined) : undefined
    const answers = await Promise.allSettled(
      machineKeysOf(resource.spec).map(async (key) => {
        const machine = await lookUpMachine(key, context)
        // A stopped machine keeps its disk.
        if (machine?.status !== 'running') return machine !== undefined
        return onMachine(machine, context, (shell) => holdsCluster(shell, resource.key))
      }),
    )
    if (answers.some((answer) => answer.status === 'fulfilled' && answer.value)) return resource.state ?? undefined
    const doubt = answers.find((answer) => answer.status === 'rejected')
    if (doubt) throw doubt.reason
    return undefined
  },

  async remove(resource, context) {
    if (resource.spec.attached) return detach(resource.key, context)
    for (const key of machineKeysOf(resource.spec)) {
      const machine = await lookUpMachine(key, context)
      if (machine?.status !== 'running') continue
      // The machine usually goes next, so one that does not answer must not hold up the uninstall.
      await resetControlPlane(resource.key, machine, context).catch((error: Error) => {
        context.signal.throwIfAborted()
        context.host.progress(`The control plane's data stays until its machine is deleted: ${error.message}`)
      })
    }
    await forgetCluster(context.kept)
    for (const { id } of await context.etcdSnapshots.list()) await context.etcdSnapshots.drop(id)
  },
}

async function lookUpMachine(key: string, context: Context): Promise<Machine | undefined> {
  const cloudId = cloudIdOf(await context.resource(key))
  if (cloudId === undefined) return undefined
  return context.iaas.machines.find({ id: key, owner: context.key.owner, cloudId }, context.signal)
}
