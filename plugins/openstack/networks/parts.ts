import { rangeByName } from '../../kit/ranges.ts'
import { together } from '../../kit/together.ts'
import { PluginError, type ResourceKey } from '../../sdk/index.ts'
import type { Collection } from '../api/collection.ts'
import { hasStatus, ifGone } from '../api/errors.ts'
import type { Marked, Subnet } from '../api/models.ts'
import type { Cloud } from '../cloud.ts'
import { eldest, elect, provide } from '../owned.ts'
import { markText, nameOf, type Ownable } from '../ownership.ts'
import { partsOf, routerAmong } from './place.ts'

type Plan = { key: ResourceKey; group: Marked; cidr: string | undefined }

/** Gives a group a Neutron network, a subnet and a router of its own. */
export async function build(cloud: Cloud, { key, group, cidr }: Plan, signal: AbortSignal): Promise<Subnet> {
  const { networks, subnets, routers, ports, settings } = cloud
  const label = { name: nameOf(key.id), description: markText(key, 'part', { of: group.id }) }
  const one = <Part extends Ownable>(collection: Collection<Part>, fields: object): Promise<Part> => {
    const make = (): Promise<Part> => collection.create({ ...label, ...fields }, signal)
    const discard = (id: string): Promise<void> => collection.delete(id, signal)
    return elect(() => partsOf(group, collection, signal), { make, discard }, cloud.delayMs, signal)
  }

  const external_gateway_info = { network_id: await cloud.offers.externalNetwork(signal) }
  const [network, router] = await together([one(networks, {}), one(routers, { external_gateway_info })])
  const range = { cidr: cidr ?? rangeByName(key.id), ip_version: 4, dns_nameservers: settings.dns_servers }
  const subnet = await provide(
    async () => eldest(await partsOf(group, subnets, signal)),
    () => subnets.create({ ...label, ...range, network_id: network.id }, signal),
  )
  if (cidr !== undefined && cidr !== subnet.cidr) {
    throw new PluginError('invalid', `The network has the range ${subnet.cidr}, which cannot be changed to ${cidr}.`)
  }
  await provide<unknown>(
    async () => routerAmong(await ports.list({ device_id: router.id }, signal), subnet),
    () => routers.act(router.id, 'add_router_interface', { subnet_id: subnet.id }, signal),
  )
  return subnet
}

/** Removes what `build` made, and any twins of it. A network takes its subnet along. */
export async function dismantle(cloud: Cloud, group: Marked, signal: AbortSignal): Promise<void> {
  const { networks, subnets, routers } = cloud
  for (const router of await partsOf(group, routers, signal)) {
    if (router.routes.length > 0) await routers.update(router.id, { routes: [] }, signal).catch(ifGone(router.id))
    for (const { id: subnet_id } of await partsOf(group, subnets, signal)) {
      await routers
        .act(router.id, 'remove_router_interface', { subnet_id }, signal)
        .catch((error: unknown) => hasStatus(error, 404) || Promise.reject(error))
    }
    await routers.delete(router.id, signal)
  }
  for (const network of await partsOf(group, networks, signal)) await networks.delete(network.id, signal)
}
