// Makes whatever a network's root lacks, however far an earlier call came.
import type { RouteTable, Subnet } from '@aws-sdk/client-ec2'
import { ANYWHERE } from '../../kit/ranges.ts'
import type { Opening, ResourceKey } from '../../sdk/index.ts'
import type { Call } from '../account.ts'
import { findOrMake, named } from '../consistency.ts'
import { allow, createGroup, EVERY_PROTOCOL, isGroupId, revoke, rulesOf, without } from '../security-groups.ts'
import { type Marks, tagging } from '../tags.ts'
import { partOf, ROUTE_TABLE, readFirewall, searchGateways, searchRouteTables, searchSubnets } from './parts.ts'
import { rangeForSubnet } from './ranges.ts'
import { gatewayOf, type Root } from './roots.ts'

type Site = { call: Call; key: ResourceKey; root: Root }

const partMarks = ({ id }: Root): Marks => ({ role: 'network-part', network: id })

export async function furnish(site: Site, zones: string[], openings: Opening[]): Promise<Subnet[]> {
  const { call, root } = site
  await ensureFirewall(site, openings)
  const gateway = isGroupId(root.id) ? await gatewayOf(call, root.vpc) : await ensureGateway(site)
  const { RouteTableId, Associations = [] } = await ensureRouteTable(site, gateway)
  const subnets = await ensureSubnets(site, zones)
  for (const { SubnetId } of subnets) {
    if (Associations.some((association) => association.SubnetId === SubnetId)) continue
    await call.ec2.send('AssociateRouteTable', { RouteTableId, SubnetId })
  }
  return subnets
}

async function ensureFirewall({ call, key, root }: Site, openings: Opening[]): Promise<void> {
  const look = (): ReturnType<typeof readFirewall> => readFirewall(call, root.id)
  const firewall = isGroupId(root.id)
    ? await named(call, `security group ${root.id}`, look)
    : ((await look()) ?? (await createGroup(call, key, root.vpc, partMarks(root))))
  const present = rulesOf(firewall)
  const opened = openings.flatMap(({ port, ranges, protocol = 'TCP' }) =>
    ranges.map((source) => ({ protocol: protocol.toLowerCase(), from: port, to: port, source })),
  )
  const amongMachines = { protocol: EVERY_PROTOCOL, source: firewall.GroupId ?? '' }
  await allow(call, firewall, without([amongMachines, ...opened], present))
  // The other rules are those of routes and load balancers.
  const wereOpened = present.filter(({ protocol, source }) => ['tcp', 'udp'].includes(protocol) && !isGroupId(source))
  await revoke(call, firewall, without(wereOpened, opened))
}

async function ensureGateway({ call, key, root }: Site): Promise<string> {
  const TagSpecifications = tagging(call, 'internet-gateway', key, partMarks(root))
  const { InternetGatewayId = '', Attachments = [] } = await findOrMake(call, {
    look: () => searchGateways(call, partOf(root.id)),
    idOf: (gateway) => gateway.InternetGatewayId,
    isInUse: (gateway) => Boolean(gateway.Attachments?.length),
    create: async () =>
      (await call.ec2.send('CreateInternetGateway', { TagSpecifications })).InternetGateway?.InternetGatewayId,
    discard: (id) => call.ec2.send('DeleteInternetGateway', { InternetGatewayId: id }),
  })
  if (Attachments.length === 0) await call.ec2.send('AttachInternetGateway', { InternetGatewayId, VpcId: root.vpc })
  return InternetGatewayId
}

async function ensureRouteTable({ call, key, root }: Site, GatewayId: string): Promise<RouteTable> {
  const TagSpecifications = tagging(call, 'route-table', key, partMarks(root))
  const table = await findOrMake(call, {
    ...ROUTE_TABLE,
    look: () => searchRouteTables(call, partOf(root.id)),
    create: async () =>
      (await call.ec2.send('CreateRouteTable', { VpcId: root.vpc, TagSpecifications })).RouteTable?.RouteTableId,
    discard: (RouteTableId) => call.ec2.send('DeleteRouteTable', { RouteTableId }),
  })
  const wayOut = table.Routes?.find(({ DestinationCidrBlock }) => DestinationCidrBlock === ANYWHERE)
  if (wayOut?.State !== 'active') {
    const route = { RouteTableId: table.RouteTableId, DestinationCidrBlock: ANYWHERE, GatewayId }
    await call.ec2.send(wayOut ? 'ReplaceRoute' : 'CreateRoute', route)
  }
  return table
}

/** A VPC takes a range only once, so a zone never gets two. A zone that is no longer wanted keeps its subnet. */
async function ensureSubnets({ call, key, root }: Site, zones: string[]): Promise<Subnet[]> {
  const subnets = await searchSubnets(call, partOf(root.id))
  for (const zone of zones.filter((zone) => !subnets.some(({ AvailabilityZone }) => AvailabilityZone === zone))) {
    const taken = subnets.flatMap(({ CidrBlock }) => CidrBlock ?? [])
    const { Subnet = {} } = await call.ec2.send('CreateSubnet', {
      VpcId: root.vpc,
      AvailabilityZone: zone,
      CidrBlock: rangeForSubnet(root.cidr, taken),
      TagSpecifications: tagging(call, 'subnet', key, partMarks(root)),
    })
    subnets.push(Subnet)
  }
  return subnets
}
