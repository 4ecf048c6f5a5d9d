import {
  forgetMachine,
  joinCluster,
  leaveOverlay,
  onMachine,
  refuseDistantAgent,
  userDataFor,
} from '../../kit/bootstrap/index.ts'
import type { Shell } from '../../kit/ssh.ts'
import { type DriverContext, type Machine, PluginError, type Resource, type ResourceDriver } from '../../sdk/index.ts'
import { type Made, made } from '../resources.ts'
import { destinationOf } from './cluster.ts'
import { clusterAbove, networkOf, parentOf, related } from './related.ts'

export const machine: ResourceDriver<'machine'> = {
  async ensure(resource, context) {
    const { iaas, key, kept, signal } = context
    const parent = await parentOf(context, resource)
    const pool = parent.kind === 'pool' ? made(parent, 'pool') : undefined
    const image = resource.spec.image ?? pool?.spec.image
    if (image === undefined) throw new PluginError('invalid', `The machine ${resource.name} has no image.`)
    if (pool && resource.state === null) await refuseDistantAgent(resource.deployment, context)

    const state = await iaas.machines.ensure(
      key,
      {
        name: resource.name,
        network: (await networkOf(context, resource)).state.id,
        type: resource.spec.type,
        zone: resource.spec.zone,
        image,
        ...(resource.spec.spot && { spot: true }),
        ...(resource.spec.address && { address: resource.spec.address }),
        ...(pool?.spec.identity && { identity: pool.spec.identity }),
        userData: await userDataFor(resource.key, resource.state === null, kept),
      },
      signal,
    )
    // The provider must know the machine by the time that its Node registers.
    await context.report(state)
    await onMachine(state, context, async (shell) => pool && join(shell, { resource, state, pool }, context))
    return state
  },

  find: (_resource, { iaas, key, signal }) => iaas.machines.find(key, signal),

  async remove(resource, context) {
    await context.iaas.machines.remove(context.key, context.signal)
    await forgetMachine(resource.key, context.kept)
    const cluster = await clusterAbove(context, resource)
    if (cluster?.spec.overlay && !['deleting', 'deleted', 'lost'].includes(cluster.phase)) {
      await leaveOverlay(resource.key, context)
    }
  },
}

type Newcomer = { resource: Resource<'machine'>; state: Machine; pool: Made<'pool'> }

async function join(
  shell: Shell,
  { resource, state, pool }: Newcomer,
  context: DriverContext<'machine'>,
): Promise<void> {
  const {
    name,
    cloud,
    spec: { type, zone, spot = false, kubernetesVersion },
  } = resource
  const offering = pool.state.offerings.find((offered) => offered.type === type && offered.zone === zone)
  if (!offering) throw new PluginError('invalid', `The pool ${pool.name} does not offer ${type} in ${zone}.`)
  const network = pool.parent ?? ''
  const cluster = await destinationOf(await related(context, pool.spec.cluster, 'cluster'), network, context)
  const hasIdentity = pool.spec.identity !== undefined
  await joinCluster(
    shell,
    { name, cloud, network, machine: state, offering: { ...offering, spot }, hasIdentity },
    kubernetesVersion ? { ...cluster, spec: { ...cluster.spec, kubernetesVersion } } : cluster,
    context,
  )
}
