import type { ResourceGroup } from '@azure/arm-resources'
import { validate } from '../../kit/validate.ts'
import { type Iaas, type Network, type NetworkSpec, PluginError } from '../../sdk/index.ts'
import type { Account } from '../account.ts'
import { checkOwn, excludes, keyIn, nameOf, PREFIX, tagsOf } from '../ownership.ts'
import { registerProviders } from '../providers.ts'
import { build, existingNetwork, plan, Spec, subnetOf } from './build.ts'
import { dismantle } from './dismantle.ts'
import { type Place, placeNamed } from './place.ts'
import { rangesOf, rangeWithin, spaceOf } from './ranges.ts'
import { routes } from './routes.ts'

const WITHIN_TAG = `${PREFIX}within`

export function networks(account: Account): Iaas['networks'] {
  const { groups, sizes } = account

  const placeIn = (group: ResourceGroup): Place =>
    placeNamed(account, group.name?.toLowerCase() ?? '', group.tags?.[WITHIN_TAG])

  /** One that has no subnet yet, or has lost it, has no range. */
  async function describe(group: ResourceGroup, signal: AbortSignal): Promise<Network> {
    const place = placeIn(group)
    const subnet = subnetOf(await account.networks.get(place.virtualNetwork, signal), place.name)
    const [cidr = ''] = subnet ? rangesOf(subnet) : []
    return { key: keyIn(group), id: place.id, cidr, zones: await sizes.zones(signal) }
  }

  async function findById(id: string, signal: AbortSignal): Promise<Network | undefined> {
    const { child } = account.networks.parse(id)
    const network = await account.networks.get(id, signal)
    const subnet = child && subnetOf(network, child.name)
    if (!network || (child && !subnet)) return undefined
    const [cidr = ''] = subnet ? rangesOf(subnet) : spaceOf(network)
    const maker = child ? child.name.startsWith(PREFIX) && (await groups.get(child.name, signal)) : network
    const whole = account.networks.canonical(id)
    const zones = await sizes.zones(signal)
    return { key: keyIn(maker || undefined), id: child ? `${whole}/subnets/${child.name}` : whole, cidr, zones }
  }

  return {
    ...routes(account),

    async ensure(key, given, signal) {
      const spec = validate(Spec, given, 'network')
      const place = placeNamed(account, nameOf(key), spec.within)
      const group = checkOwn(await groups.get(place.name, signal), key, 'network')
      if (group && placeIn(group).id !== place.id) {
        throw new PluginError('invalid', "A network's `within` cannot change. Make a new network.")
      }
      const { network, cidr } = await plan(account, place, spec, signal)
      const zones = await sizes.zones(signal)
      if (!group) {
        await registerProviders(account, signal)
        const within = spec.within && { [WITHIN_TAG]: place.virtualNetwork }
        await groups.create(place.name, { ...tagsOf(key, 'network'), ...within }, signal)
      }
      await build(account, { key, place, network, cidr, spec }, signal)
      return { key: key.id, id: place.id, cidr, zones }
    },

    async find(key, signal) {
      if (key.cloudId) return findById(key.cloudId, signal)
      const group = checkOwn(await groups.get(nameOf(key), signal), key, 'network')
      const network = group && (await describe(group, signal))
      return network?.cidr ? network : undefined
    },

    async *list(owner, signal) {
      for (const group of (await groups.ofNetworks(owner, signal)).values()) yield await describe(group, signal)
    },

    async remove(key, signal) {
      const group = await groups.get(nameOf(key), signal)
      // With no key, it has been given up, and there is nothing of ours in it.
      if (!group || keyIn(group) === '' || excludes(key, placeIn(group).id)) return
      checkOwn(group, key, 'network')
      await dismantle(account, { place: placeIn(group), group, owner: key.owner }, signal)
    },
  }
}

export async function checkNetwork(
  account: Account,
  given: NetworkSpec,
  mayExist: boolean,
  signal: AbortSignal,
): Promise<void> {
  const { within, cidr } = validate(Spec, given, 'network')
  if (!within) return
  const network = await existingNetwork(account, within, signal)
  if (!mayExist) rangeWithin(network, cidr)
}
