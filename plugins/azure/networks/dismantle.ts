import { setTimeout as sleep } from 'node:timers/promises'
import type { ResourceGroup } from '@azure/arm-resources'
import { together } from '../../kit/together.ts'
import { type Owner, PluginError } from '../../sdk/index.ts'
import type { Account } from '../account.ts'
import { ifGone } from '../arm/errors.ts'
import { PREFIX } from '../ownership.ts'
import { removeDataGroupIfEmpty } from '../volumes/data-group.ts'
import type { Place } from './place.ts'

type Site = { place: Place; group: ResourceGroup; owner: Owner }

/** Deletes each part by itself, and the group last and only when it is empty, so nothing goes as a side effect. */
export async function dismantle(account: Account, { place, group, owner }: Site, signal: AbortSignal): Promise<void> {
  const { groups, clients, operations } = account
  await checkVacated(account, place, signal)
  if (place.id === place.subnet) {
    const { group, name } = account.networks.parse(place.virtualNetwork)
    await operations
      .run((options) => clients.network.subnets.beginDelete(group, name, place.name, options), signal)
      .catch(ifGone)
  } else await account.networks.remove(place.virtualNetwork, signal)
  await together([
    account.firewalls.remove(place.firewall, signal),
    account.routeTables.remove(place.routeTable, signal),
  ])

  const others = [...(await groups.ofNetworks(owner, signal)).keys()].filter((name) => name !== place.name)
  if (others.length === 0) await removeDataGroupIfEmpty(account, owner, signal)

  const foreign = (await groups.contents(place.name, signal)).filter((name) => name !== place.name)
  if (foreign.length === 0) return groups.remove(place.name, signal)
  await groups.giveUp(group, signal)
  account.host.progress(`The resource group ${place.name} stays, since it also holds ${foreign.join(', ')}.`)
}

async function checkVacated({ groups, settings }: Account, place: Place, signal: AbortSignal): Promise<void> {
  const tenants = async (): Promise<string[]> =>
    (await groups.contents(place.name, signal)).filter((name) => name.startsWith(PREFIX) && name !== place.name)
  if ((await tenants()).length === 0) return
  // What has just been deleted stays in the list for a while.
  await sleep(settings.visibility_delay * 1000, undefined, { signal })
  const left = await tenants()
  if (left.length > 0) throw new PluginError('transient', `The network ${place.name} still holds ${left.join(', ')}.`)
}
