import { contains } from '../../kit/ranges.ts'
import { PluginError } from '../../sdk/index.ts'
import type { Port, Router } from '../api/models.ts'
import type { Cloud } from '../cloud.ts'
import { addressOn, type Place, portsOn, routerAmong } from './place.ts'

type Hop = Router['routes'][number]

/** The routes of a subnet's router, and the ports that they lead to. */
type Table = {
  place: Place
  portOf(machine: string): Port | undefined
  hopsTo(cidr: string): Hop[]
  /** The machine of ours that gets a route's packets, and may forward them. */
  machineAt(hop: Hop): string | undefined
  /** It leads to something that is not ours. An existing network's router has other people's routes too. */
  isForeign(hop: Hop): boolean
  add(hop: Hop): Promise<void>
  drop(hops: Hop[]): Promise<void>
}

export async function readTable(cloud: Cloud, place: Place, signal: AbortSignal): Promise<Table> {
  const { subnet, group } = place
  const ports = await portsOn(cloud, subnet, signal)
  const id = routerAmong(ports, subnet)
  const [router] = id ? await cloud.routers.survey({ id }, signal) : []
  const portAt = ({ nexthop }: Hop): Port | undefined => ports.find((port) => addressOn(subnet, port) === nexthop)
  const isOurs = (port: Port): boolean => port.security_groups.includes(group)

  // These two calls leave the other routes alone, where an update of the router would overwrite them.
  async function change(action: string, routes: Hop[]): Promise<void> {
    if (routes.length === 0) return
    if (!router) throw new PluginError('invalid', `The subnet ${subnet.id} has no router of this project's.`)
    await cloud.routers.act(router.id, action, { router: { routes } }, signal)
  }

  return {
    place,
    portOf: (machine) => ports.find(({ device_id }) => device_id === machine),
    hopsTo: (cidr) => router?.routes.filter(({ destination }) => destination === cidr) ?? [],
    machineAt(hop) {
      const port = portAt(hop)
      return port && isOurs(port) && forwards(port, hop.destination) ? port.device_id : undefined
    },
    isForeign(hop) {
      const port = portAt(hop)
      return port ? !isOurs(port) && forwards(port, hop.destination) : !contains(subnet.cidr, hop.nexthop)
    },
    add: (hop) => change('add_extraroutes', [hop]),
    drop: (hops) => change('remove_extraroutes', hops),
  }
}

function forwards({ allowed_address_pairs, port_security_enabled }: Port, cidr: string): boolean {
  return !port_security_enabled || allowed_address_pairs.some(({ ip_address }) => contains(ip_address, cidr))
}
