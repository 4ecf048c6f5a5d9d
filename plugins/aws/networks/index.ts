import type { Subnet } from '@aws-sdk/client-ec2'
import { z } from 'zod'
import { Cidr, prefixOf } from '../../kit/ranges.ts'
import { tolerate } from '../../kit/refusals.ts'
import { Opening } from '../../kit/specs.ts'
import { validate } from '../../kit/validate.ts'
import type { Network, NetworkSpec, ResourceKey } from '../../sdk/index.ts'
import type { Call } from '../account.ts'
import { elect, insist } from '../consistency.ts'
import { IN_USE, NOT_FOUND, OUT_OF_DATE } from '../errors.ts'
import { checkUnchanged, type Driver, refuseToReplace } from '../resources.ts'
import { deleteGroup, isGroupId, searchGroups } from '../security-groups.ts'
import { exactly, madeUnder, marked, ownedBy, soughtBy, tagOf } from '../tags.ts'
import { furnish } from './furnish.ts'
import { partOf, searchGateways, searchRouteTables, searchSubnets } from './parts.ts'
import { NARROWEST, SourceRange, WIDEST } from './ranges.ts'
import { claimPart, makeVpc, type Root, searchRoots } from './roots.ts'
import { wantedZones } from './zones.ts'

const Spec = z.object({
  cidr: Cidr.refine(
    (cidr) => prefixOf(cidr) >= WIDEST && prefixOf(cidr) <= NARROWEST,
    `expected a range from /${WIDEST} to /${NARROWEST}`,
  ).optional(),
  within: z
    .string()
    .regex(/^vpc-[\da-f]+$/, 'expected the id of a VPC, such as vpc-0a1b2c3d')
    .optional(),
  openings: z.array(Opening.extend({ ranges: z.array(SourceRange) })).default([]),
})

export const readNetworkSpec = (spec: NetworkSpec): z.output<typeof Spec> => validate(Spec, spec, 'network')

export const networks: Driver<NetworkSpec, Network> = {
  async ensure(call, key, spec) {
    const { cidr, within, openings } = readNetworkSpec(spec)
    const zones = await wantedZones(call)
    return insist(call, OUT_OF_DATE, async () => {
      let root = oneOf(await ownRoots(call, key))
      if (!root) refuseToReplace(key)
      root ??= within ? await claimPart(call, key, within, cidr) : await makeVpc(call, key, cidr)
      checkUnchanged("A network's range", root.cidr, cidr ?? root.cidr)
      checkUnchanged('The VPC that a network is within', isGroupId(root.id) ? root.vpc : undefined, within)
      return describe(root, await furnish({ call, key, root }, zones, openings))
    })
  },

  async find(call, key) {
    const root = oneOf(await searchRoots(call, (idFilter) => soughtBy(key, 'network', idFilter)))
    return root && describe(root, await searchSubnets(call, root.key ? partOf(root.id) : [exactly('vpc-id', root.id)]))
  },

  async list(call, owner) {
    const roots = await searchRoots(call, () => ownedBy(owner, 'network'))
    const subnets = roots.length > 0 ? await searchSubnets(call, ownedBy(owner, 'network-part')) : []
    return roots.map((root) =>
      describe(
        root,
        subnets.filter((subnet) => tagOf(subnet, 'network') === root.id),
      ),
    )
  },

  async remove(call, key) {
    const roots = await ownRoots(call, key)
    await removeParts(call, key)
    for (const { id } of roots) {
      // A late call can make a load balancer's group after the balancer has been removed.
      const leftovers = await searchGroups(call, [...ownedBy(key.owner, 'load-balancer'), ...marked({ network: id })])
      for (const { GroupId } of leftovers) await deleteGroup(call, GroupId)
      if (isGroupId(id)) await deleteGroup(call, id)
      else await onceUnused(call, () => call.ec2.send('DeleteVpc', { VpcId: id }))
    }
  },
}

const oneOf = (twins: Root[]): Root | undefined => elect(twins, { idOf: ({ id }) => id })

function ownRoots(call: Call, key: ResourceKey): Promise<Root[]> {
  return searchRoots(call, (idFilter) => madeUnder(key, 'network', idFilter))
}

function describe({ key, id, cidr }: Root, subnets: Subnet[]): Network {
  return {
    key,
    id,
    cidr,
    zones: [...new Set(subnets.flatMap(({ AvailabilityZone }) => AvailabilityZone ?? []))].sort(),
  }
}

/** Subnets go first. AWS refuses that while anything stands in one, which then keeps its routes and its gateway. */
async function removeParts(call: Call, key: ResourceKey): Promise<void> {
  const parts = madeUnder(key, 'network-part', 'tag:slipway:network')
  for (const { SubnetId } of await searchSubnets(call, parts)) {
    await onceUnused(call, () => call.ec2.send('DeleteSubnet', { SubnetId }))
  }
  for (const { RouteTableId } of await searchRouteTables(call, parts)) {
    await onceUnused(call, () => call.ec2.send('DeleteRouteTable', { RouteTableId }))
  }
  for (const { InternetGatewayId, Attachments = [] } of await searchGateways(call, parts)) {
    for (const { VpcId } of Attachments) {
      const detach = (): Promise<unknown> => call.ec2.send('DetachInternetGateway', { InternetGatewayId, VpcId })
      await tolerate(/^Gateway\.NotAttached$/, onceUnused(call, detach))
    }
    await onceUnused(call, () => call.ec2.send('DeleteInternetGateway', { InternetGatewayId }))
  }
  for (const { GroupId } of await searchGroups(call, parts)) await deleteGroup(call, GroupId)
}

function onceUnused(call: Call, remove: () => Promise<unknown>): Promise<unknown> {
  return insist(call, IN_USE, () => tolerate(NOT_FOUND, remove()))
}
