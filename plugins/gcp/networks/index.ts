import { z } from 'zod'
import { Openings, rangeOfAtLeast } from '../../kit/specs.ts'
import { together } from '../../kit/together.ts'
import { validate } from '../../kit/validate.ts'
import { type Iaas, type Network, type NetworkSpec, PluginError } from '../../sdk/index.ts'
import type { Account, Subnet } from '../account.ts'
import { PREFIX } from '../api/collection.ts'
import { idIn } from '../api/links.ts'
import { Estate } from '../estate.ts'
import { belongsTo, excludes, keyIn } from '../ownership.ts'
import { networkRules, podPrefix } from './firewall.ts'
import { placeIn } from './place.ts'
import { chooseRange, rangesIn } from './ranges.ts'
import { routes } from './routes.ts'

/** Pods' own links have an MTU of 1500, and Google's default is 1460. */
const OWN_VPC = { autoCreateSubnetworks: false, mtu: 1500 }

const Spec = z.object({
  cidr: rangeOfAtLeast(29).optional(),
  within: z.string().optional(),
  openings: Openings,
})

export function networks(account: Account): Iaas['networks'] {
  const { firewalls, networks: vpcs, region, subnets } = account

  async function describe(subnet: Subnet, signal: AbortSignal): Promise<Network> {
    return {
      key: keyIn(subnet),
      id: idIn(subnet.selfLink),
      cidr: subnet.ipCidrRange ?? '',
      zones: await region.zones(signal),
    }
  }

  async function provideSubnet(estate: Estate, { within, cidr }: NetworkSpec): Promise<Subnet> {
    const [id, network] = [subnets.id(estate.name), vpcOf(account, within ?? estate.name)]
    const present = await estate.get(subnets, id)
    if (present && (idIn(present.network) !== network || (cidr && cidr !== present.ipCidrRange))) {
      throw new PluginError(
        'invalid',
        `${id} is ${present.ipCidrRange} in ${idIn(present.network)}, which cannot change. Make a new network.`,
      )
    }
    if (present) return present
    const ipCidrRange = chooseRange(estate.name, cidr, within ? await rangesIn(account, network, estate.signal) : [])
    if (!within) await estate.provide(vpcs, network, OWN_VPC)
    return estate.provide(subnets, id, { network, ipCidrRange })
  }

  return {
    ...routes(account),

    async ensure(key, given, signal) {
      const spec = validate(Spec, given, 'network')
      const estate = Estate.of(account, key, 'network', signal)
      // A region that does not exist is to be refused before the VPC network, which is global, is made.
      await region.zones(signal)
      const subnet = await provideSubnet(estate, spec)
      const place = placeIn(subnet)
      const rules = networkRules(place, spec.openings, spec.within !== undefined)
      await together([...rules].map(([name, rule]) => estate.converge(firewalls, firewalls.id(name), rule)))
      await estate.sweep(firewalls, ({ name }) => rules.has(name ?? '') || Boolean(name?.startsWith(podPrefix(place))))
      return describe(subnet, signal)
    },

    async find(key, signal) {
      const estate = Estate.of(account, key, 'network', signal)
      const subnet = await (key.cloudId
        ? subnets.get(key.cloudId, signal)
        : estate.get(subnets, subnets.id(estate.name)))
      return subnet && describe(subnet, signal)
    },

    /** One that has no subnet yet, or has lost it, has no range. */
    async *list(owner, signal) {
      const [whole, ...others] = await together([
        subnets.list(signal),
        vpcs.list(signal),
        firewalls.list(signal),
        account.routes.list(signal),
      ])
      const parts = [whole, ...others].flat().filter((part) => belongsTo(part, owner, 'network', region.name))
      for (const key of new Set(parts.map(keyIn))) {
        const cidr = whole.find((subnet) => keyIn(subnet) === key)?.ipCidrRange ?? ''
        yield { key, id: subnets.id(PREFIX + key), cidr, zones: await region.zones(signal) }
      }
    },

    async remove(key, signal) {
      const estate = Estate.of(account, key, 'network', signal)
      if (excludes(key, subnets.id(estate.name))) return
      // Google refuses this while a machine is on it, which then keeps its firewall too.
      await estate.discard(subnets, subnets.id(estate.name))
      await estate.sweep(account.routes)
      await estate.sweep(firewalls)
      await estate.discard(vpcs, vpcs.id(estate.name))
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
  const taken = await rangesIn(account, vpcOf(account, within), signal)
  if (!mayExist) chooseRange(within, cidr, taken)
}

/** From its id or its name. */
function vpcOf({ networks }: Account, given: string): string {
  return networks.canonical(given.includes('/') ? given : networks.id(given))
}
