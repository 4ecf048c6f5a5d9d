import type { Iaas, Identified, LoadBalancerSpec, ResourceDriver, ResourceKey } from '../../sdk/index.ts'
import { made } from '../resources.ts'
import { cloudIdOf, networkOf, parentOf, related } from './related.ts'

// The kinds that are one call to their cloud.

type Context = { iaas: Iaas; key: ResourceKey; signal: AbortSignal }
type Collection<State extends Identified> = Pick<Iaas['networks'], 'remove'> & {
  find(key: ResourceKey, signal: AbortSignal): Promise<State | undefined>
}

export function byKey<State extends Identified>(
  collection: (iaas: Iaas) => Collection<State>,
): {
  find(resource: unknown, context: Context): Promise<State | undefined>
  remove(resource: unknown, context: Context): Promise<void>
} {
  return {
    find: (_resource, { iaas, key, signal }) => collection(iaas).find(key, signal),
    remove: (_resource, { iaas, key, signal }) => collection(iaas).remove(key, signal),
  }
}

export const network: ResourceDriver<'network'> = {
  ...byKey((iaas) => iaas.networks),
  ensure: ({ spec }, { iaas, key, signal }) => iaas.networks.ensure(key, spec, signal),
}

export const volume: ResourceDriver<'volume'> = {
  ...byKey((iaas) => iaas.volumes),
  ensure: ({ spec }, { iaas, key, signal }) => iaas.volumes.ensure(key, spec, signal),
}

export const loadBalancer: ResourceDriver<'load_balancer'> = {
  ...byKey((iaas) => iaas.loadBalancers),
  async ensure(resource, context) {
    const { state } = await networkOf(context, resource)
    const members: LoadBalancerSpec['members'] = []
    for (const { machine: key, address } of resource.spec.members) {
      const member = await context.resource(key)
      const machine = cloudIdOf(member)
      // A cloud may refuse the whole list for one member that is gone.
      if (machine && member.phase !== 'deleted' && member.phase !== 'lost') members.push({ machine, address })
    }
    const spec = { ...resource.spec, members, network: state.id }
    return context.iaas.loadBalancers.ensure(context.key, spec, context.signal)
  },
}

export const route: ResourceDriver<'route'> = {
  async ensure(resource, context) {
    const machine = made(await parentOf(context, resource), 'machine').state.id
    const { state } = await networkOf(context, resource)
    await context.iaas.networks.addRoute({ network: state.id, cidr: resource.spec.cidr, machine }, context.signal)
    return {}
  },
  /** No cloud is asked: a route is added again whenever it is in doubt. */
  find: async () => ({}),
  async remove(resource, context) {
    const parent = await parentOf(context, resource)
    const owner = await parentOf(context, parent)
    const network = cloudIdOf(owner.kind === 'network' ? owner : await parentOf(context, owner))
    const machine = cloudIdOf(parent)
    if (!network || !machine) return
    await context.iaas.networks.removeRoute({ network, cidr: resource.spec.cidr, machine }, context.signal)
  },
}

export const attachment: ResourceDriver<'attachment'> = {
  async ensure(resource, context) {
    const disk = made(await parentOf(context, resource), 'volume')
    const machine = await related(context, resource.spec.machine, 'machine')
    return context.iaas.volumes.attach(disk.state.id, machine.state.id, context.signal)
  },
  async find(resource, context) {
    const disk = await parentOf(context, resource)
    const cloudId = cloudIdOf(disk)
    const machine = cloudIdOf(await context.resource(resource.spec.machine))
    if (!cloudId || !machine) return undefined
    const seen = await context.iaas.volumes.find({ id: disk.key, owner: context.key.owner, cloudId }, context.signal)
    return seen?.attachedTo === machine ? (resource.state ?? undefined) : undefined
  },
  async remove(resource, context) {
    const disk = cloudIdOf(await parentOf(context, resource))
    const machine = cloudIdOf(await context.resource(resource.spec.machine))
    if (disk && machine) await context.iaas.volumes.detach(disk, machine, context.signal)
  },
}
