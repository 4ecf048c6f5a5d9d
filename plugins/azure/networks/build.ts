import type { Subnet, VirtualNetwork } from '@azure/arm-network'
import { z } from 'zod'
import { rangeByName } from '../../kit/ranges.ts'
import { hasCode } from '../../kit/refusals.ts'
import { Openings, rangeOfAtLeast } from '../../kit/specs.ts'
import { together } from '../../kit/together.ts'
import { type NetworkSpec, PluginError, type ResourceKey } from '../../sdk/index.ts'
import type { Account } from '../account.ts'
import { isSame } from '../arm/ids.ts'
import { tagsOf } from '../ownership.ts'
import { withNetworkRules } from './firewall.ts'
import type { Place } from './place.ts'
import { rangesOf, rangeWithin, spaceOf } from './ranges.ts'

export const Spec = z.object({
  cidr: rangeOfAtLeast(28).optional(),
  // It is kept in a tag.
  within: z.string().max(256).optional(),
  openings: Openings,
})

export async function existingNetwork({ networks }: Account, id: string, signal: AbortSignal): Promise<VirtualNetwork> {
  if (!networks.parse(id).child) return networks.require(id, signal)
  throw new PluginError(
    'invalid',
    `\`within\` takes a virtual network, and Slipway adds a subnet: give ${networks.canonical(id)}.`,
  )
}

export function subnetOf(network: VirtualNetwork | undefined, name: string): Subnet | undefined {
  return network?.subnets?.find((subnet) => isSame(subnet.name, name))
}

type Plan = { network: VirtualNetwork | undefined; cidr: string }

export async function plan(account: Account, place: Place, spec: NetworkSpec, signal: AbortSignal): Promise<Plan> {
  const network = await (spec.within
    ? existingNetwork(account, spec.within, signal)
    : account.networks.getSettled(place.virtualNetwork, signal))
  if (!network) return { network, cidr: spec.cidr ?? rangeByName(place.name) }
  const subnet = subnetOf(network, place.name)
  const [cidr] = subnet ? rangesOf(subnet) : spec.within ? [] : spaceOf(network)
  if (cidr && spec.cidr && cidr !== spec.cidr) {
    throw new PluginError(
      'invalid',
      `A network's range cannot change from ${cidr} to ${spec.cidr}. Make a new network.`,
    )
  }
  return { network, cidr: cidr ?? rangeWithin(network, spec.cidr) }
}

type Blueprint = Plan & { key: ResourceKey; place: Place; spec: z.infer<typeof Spec> }

export async function build(
  account: Account,
  { key, place, network, cidr, spec }: Blueprint,
  signal: AbortSignal,
): Promise<void> {
  const { edits, clients, operations } = account
  const blank = { location: account.settings.location, tags: tagsOf(key, 'network') }
  await together([
    edits.firewalls.apply(
      place.firewall,
      (firewall) => withNetworkRules(firewall ?? blank, cidr, spec.openings),
      signal,
    ),
    edits.routeTables.apply(place.routeTable, (table) => table ?? blank, signal),
  ])

  const present = subnetOf(network, place.name)
  const isGuarded = isSame(present?.networkSecurityGroup?.id, place.firewall)
  if (isGuarded && isSame(present?.routeTable?.id, place.routeTable) && present?.provisioningState === 'Succeeded')
    return
  const subnet: Subnet = {
    ...(present ?? { name: place.name, addressPrefix: cidr }),
    networkSecurityGroup: { id: place.firewall },
    routeTable: { id: place.routeTable },
  }
  if (!network) {
    const whole = { ...blank, addressSpace: { addressPrefixes: [cidr] }, subnets: [subnet] }
    return account.networks.put(place.virtualNetwork, whole, signal)
  }
  const { group, name } = account.networks.parse(place.virtualNetwork)
  await operations
    .run((options) => clients.network.subnets.beginCreateOrUpdate(group, name, place.name, subnet, options), signal)
    .catch((error: unknown) => {
      const wasTaken = hasCode(error, /^Netcfg.*(Overlap|InvalidSubnet)/) && !spec.cidr
      throw wasTaken ? new PluginError('transient', `Another subnet took ${cidr} first.`) : error
    })
}
