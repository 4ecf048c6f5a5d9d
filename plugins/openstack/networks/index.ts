import { z } from 'zod'
import { Openings, rangeOfAtLeast } from '../../kit/specs.ts'
import { validate } from '../../kit/validate.ts'
import { type Iaas, type Network, type NetworkSpec, PluginError } from '../../sdk/index.ts'
import type { Marked, Subnet } from '../api/models.ts'
import type { Cloud } from '../cloud.ts'
import { Owned } from '../owned.ts'
import { identify, markText, nameOf } from '../ownership.ts'
import { existingSubnet } from './existing.ts'
import { podRules, setOpenings } from './firewall.ts'
import { build, dismantle } from './parts.ts'
import { portsOn, subnetOf } from './place.ts'
import { routes, withdraw } from './routes.ts'

const Spec = z.object({
  cidr: rangeOfAtLeast(28).optional(),
  openings: Openings,
})

/** Throws unless such a network could be made. Returns the existing subnet that it would stand on. */
export async function checkNetwork(cloud: Cloud, spec: NetworkSpec, signal: AbortSignal): Promise<Subnet | undefined> {
  validate(Spec, spec, 'network')
  const { within } = spec
  if (!within || cloud.settings.floating_ips) await cloud.offers.externalNetwork(signal)
  return within ? existingSubnet(cloud, { ...spec, within }, signal) : undefined
}

export function networks(cloud: Cloud): Iaas['networks'] {
  const { groups } = cloud
  const owned = new Owned<Marked>(
    'network',
    { list: (_owner, signal) => groups.survey({}, signal), get: (id, signal) => groups.get(id, signal) },
    cloud.delayMs,
  )

  async function describe(group: Marked, signal: AbortSignal, known?: Subnet): Promise<Network> {
    const subnet = known ?? (await subnetOf(cloud, group, signal))
    return { ...identify(group), cidr: subnet?.cidr ?? '', zones: await cloud.offers.zones(signal) }
  }

  /** Neutron would let the router go first, and so cut off the machines that then keep the rest from going. */
  async function vacate(group: Marked, subnet: Subnet, signal: AbortSignal): Promise<void> {
    const user = (await portsOn(cloud, subnet, signal)).find((port) =>
      group.mark.within ? port.security_groups.includes(group.id) : !port.device_owner.startsWith('network:'),
    )
    if (user) throw new PluginError('transient', `The network ${group.id} is still used by the port ${user.id}.`)
    if (!group.mark.within) return
    for (const { remote_ip_prefix: cidr } of await podRules(cloud, group.id, signal)) {
      if (cidr) await withdraw(cloud, { group: group.id, subnet }, { cidr }, signal)
    }
  }

  return {
    ...(cloud.settings.pod_routes && routes(cloud)),

    async ensure(key, spec, signal) {
      const existing = await checkNetwork(cloud, spec, signal)
      const description = markText(key, 'network', existing && { within: existing.id })
      const make = (): Promise<Marked> => groups.create({ name: nameOf(key.id), description }, signal)
      const group = await owned.claim(key, { make, discard: (id) => groups.delete(id, signal) }, signal)
      if (group.mark.within !== existing?.id) {
        throw new PluginError('invalid', 'A network cannot be moved into an existing one, or out of it.')
      }
      const subnet = existing ?? (await build(cloud, { key, group, cidr: spec.cidr }, signal))
      await setOpenings(cloud, { group: group.id, subnet }, spec.openings ?? [], signal)
      return describe(group, signal, subnet)
    },

    async find(key, signal) {
      const group = await owned.find(key, signal)
      return group && describe(group, signal)
    },

    async *list(owner, signal) {
      for (const group of await owned.list(owner, signal)) yield describe(group, signal)
    },

    async remove(key, signal) {
      for (const group of await owned.under(key, signal)) {
        const subnet = await subnetOf(cloud, group, signal)
        if (subnet) await vacate(group, subnet, signal)
        if (!group.mark.within) await dismantle(cloud, group, signal)
        await groups.delete(group.id, signal)
      }
    },
  }
}
