import type { Route as AzureRoute, NetworkInterface, RouteTable } from '@azure/arm-network'
import { Cidr, contains } from '../../kit/ranges.ts'
import { together } from '../../kit/together.ts'
import { validate } from '../../kit/validate.ts'
import { PluginError, type Route, type Routes } from '../../sdk/index.ts'
import type { Account } from '../account.ts'
import { matches, revised } from '../arm/parts.ts'
import { PREFIX } from '../ownership.ts'
import { editFirewall, podRanges, withPodRanges } from './firewall.ts'
import { placeOf } from './place.ts'

const MAX_ROUTES = 400

export function routes(account: Account): Required<Routes> {
  const { edits, interfaces, machines } = account

  /** A route leads to an address, which a later machine may be given. Its name tells which machine it is for. */
  const routeName = ({ machine, cidr }: Route): string => `${machines.parse(machine).name}_${cidr.replace('/', '_')}`

  return {
    async addRoute(route, signal) {
      const cidr = validate(Cidr, route.cidr, 'range for a route')
      const place = placeOf(account, route.network)
      const id = interfaces.id(place.name, machines.parse(route.machine).name)
      const card = (await interfaces.list(place.name, signal)).get(id) ?? (await interfaces.require(id, signal))
      const wanted = {
        name: routeName(route),
        addressPrefix: cidr,
        nextHopType: 'VirtualAppliance',
        nextHopIpAddress: addressOf(card),
      }
      const table = await edits.routeTables.apply(
        place.routeTable,
        (table) => table && withRoute(table, wanted),
        signal,
      )
      if (!table) throw new PluginError('invalid', `Azure has no ${place.routeTable}.`)
      await editFirewall(account, place, (rules) => withPodRanges(rules, [...podRanges(rules), cidr]), signal)
    },

    async removeRoute(route, signal) {
      const [place, name] = [placeOf(account, route.network), routeName(route)]
      const table = await edits.routeTables.apply(
        place.routeTable,
        (table) => table && withoutRoute(table, name),
        signal,
      )
      if (table?.routes?.some(({ addressPrefix }) => addressPrefix === route.cidr)) return
      const isOther = (range: string): boolean => range !== route.cidr
      await editFirewall(account, place, (rules) => withPodRanges(rules, podRanges(rules).filter(isOther)), signal)
    },

    async listRoutes(network, signal) {
      const place = placeOf(account, network)
      const [table, firewall, cards] = await together([
        account.routeTables.require(place.routeTable, signal),
        account.firewalls.require(place.firewall, signal),
        interfaces.list(place.name, signal),
      ])
      return (table.routes ?? []).flatMap(({ name = '', addressPrefix: cidr = '', nextHopIpAddress }) => {
        const [machine = ''] = name.split('_')
        const card = machine.startsWith(PREFIX) && cards.get(interfaces.id(place.name, machine))
        const leadsThere = card && addressOf(card) === nextHopIpAddress
        const mayPass = podRanges(firewall).some((range) => contains(range, cidr))
        return leadsThere && mayPass ? [{ network, cidr, machine: machines.id(place.name, machine) }] : []
      })
    },
  }
}

export function addressOf(card: NetworkInterface | undefined): string {
  return card?.ipConfigurations?.[0]?.privateIPAddress ?? ''
}

function withRoute(table: RouteTable, wanted: AzureRoute): RouteTable {
  const present = table.routes ?? []
  if (present.some((route) => matches(route, wanted))) return table
  const others = present.filter(
    ({ name, addressPrefix }) => addressPrefix !== wanted.addressPrefix && name !== wanted.name,
  )
  if (others.length < MAX_ROUTES) return { ...table, routes: [...others, wanted] }
  throw new PluginError(
    'capacity',
    `${table.id} has ${MAX_ROUTES} routes, the most that Azure allows. Each node takes one, so the cluster can grow no further.`,
    { shortage: 'quota' },
  )
}

function withoutRoute(table: RouteTable, name: string): RouteTable {
  const others = table.routes?.filter((route) => route.name !== name)
  return revised(table, others?.length === table.routes?.length ? {} : { routes: others })
}
