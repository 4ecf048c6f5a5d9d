import type { SecurityGroup } from '@aws-sdk/client-ec2'
import { Cidr, contains } from '../../kit/ranges.ts'
import { tolerate } from '../../kit/refusals.ts'
import { validate } from '../../kit/validate.ts'
import type { Route } from '../../sdk/index.ts'
import type { Call } from '../account.ts'
import { insist, named } from '../consistency.ts'
import { NOT_FOUND, OUT_OF_DATE } from '../errors.ts'
import { allow, EVERY_PROTOCOL, isGroupId, rulesOf } from '../security-groups.ts'
import { groundOf, readFirewall, readRouteTable } from './parts.ts'
import { rangeToAdmit } from './ranges.ts'

export async function addRoute(call: Call, { network, cidr, machine }: Route): Promise<void> {
  validate(Cidr, cidr, 'route')
  await insist(call, OUT_OF_DATE, async () => {
    const table = await named(call, `route table of the network ${network}`, () => call.share(readRouteTable, network))
    const { RouteTableId, Routes = [] } = table
    const present = Routes.find(({ DestinationCidrBlock }) => DestinationCidrBlock === cidr)
    if (present?.InstanceId !== machine) {
      const route = { RouteTableId, DestinationCidrBlock: cidr, InstanceId: machine }
      await call.ec2.send(present ? 'ReplaceRoute' : 'CreateRoute', route)
    }
    // A rule that names the machines' group admits only their own addresses, not those of their pods.
    const { firewall } = await groundOf(call, network)
    if (admits(firewall, cidr)) return
    const local = Routes.filter(({ GatewayId }) => GatewayId === 'local')
    const vpcBlocks = local.flatMap(({ DestinationCidrBlock }) => DestinationCidrBlock ?? [])
    const rule = { protocol: EVERY_PROTOCOL, source: rangeToAdmit(cidr, vpcBlocks) }
    await tolerate(/Duplicate/, allow(call, firewall, [rule]))
  })
}

export async function removeRoute(call: Call, { network, cidr, machine }: Route): Promise<void> {
  const { RouteTableId, Routes = [] } = (await call.share(readRouteTable, network)) ?? {}
  const present = Routes.find(({ DestinationCidrBlock }) => DestinationCidrBlock === cidr)
  // Once its machine is gone, a route names none.
  const leadsNowhere = present?.State === 'blackhole' && !present.InstanceId
  if (!leadsNowhere && present?.InstanceId !== machine) return
  await tolerate(NOT_FOUND, call.ec2.send('DeleteRoute', { RouteTableId, DestinationCidrBlock: cidr }))
}

export async function listRoutes(call: Call, network: string): Promise<Route[]> {
  const { Routes = [] } = (await call.share(readRouteTable, network)) ?? {}
  const firewall = (await call.share(readFirewall, network)) ?? {}
  return Routes.flatMap(({ DestinationCidrBlock: cidr, InstanceId: machine, State }) =>
    cidr && machine && State === 'active' && admits(firewall, cidr) ? [{ network, cidr, machine }] : [],
  )
}

function admits(firewall: SecurityGroup, cidr: string): boolean {
  return rulesOf(firewall).some(
    ({ protocol, source }) => protocol === EVERY_PROTOCOL && !isGroupId(source) && contains(source, cidr),
  )
}
