import type { LoadBalancer as AzureBalancer } from '@azure/arm-network'
import { together } from '../../kit/together.ts'
import { type Iaas, type LoadBalancer, type LoadBalancerSpec, PluginError, type ResourceKey } from '../../sdk/index.ts'
import type { Account } from '../account.ts'
import { parseId } from '../arm/ids.ts'
import { matches } from '../arm/parts.ts'
import { editFirewall, withAllowances } from '../networks/firewall.ts'
import { type Place, placeNamed, placeOf } from '../networks/place.ts'
import { belongsTo, excludes, isMadeUnder, keyIn, nameOf } from '../ownership.ts'
import { addressAt, provideFrontend, sharedId } from './frontends.ts'
import {
  allowancesOf,
  blankBalancer,
  checkTargetsFree,
  frontendOf,
  keyInName,
  membersOf,
  named,
  ownerPrefix,
  shareName,
  withoutShare,
  withShare,
} from './layout.ts'
import { checkSpec } from './spec.ts'

/** A balancer's id is that of its pool, which is the one part that it always has to itself. */
const poolId = (balancer: string, name: string): string => `${balancer}/backendAddressPools/${name}`

export function loadBalancers(account: Account): Iaas['loadBalancers'] {
  const { balancers, edits, publicIps } = account

  async function describe(balancer: AzureBalancer, name: string, signal: AbortSignal): Promise<LoadBalancer> {
    const address = await addressAt(account, frontendOf(balancer, name), signal)
    return { key: keyInName(name), id: poolId(balancers.canonical(balancer.id), name), address }
  }

  async function findById(id: string, signal: AbortSignal): Promise<LoadBalancer | undefined> {
    const { child } = balancers.parse(id)
    const balancer = await balancers.get(id, signal)
    if (!balancer) return undefined
    if (child) return named(balancer.backendAddressPools, child.name) && describe(balancer, child.name, signal)
    const address = await addressAt(account, balancer.frontendIPConfigurations?.[0], signal)
    return { key: '', id: balancers.canonical(id), address }
  }

  /** The groups in which a key has a part. If the lists have none they may be behind, so it is where it could have. */
  async function locate(key: ResourceKey, signal: AbortSignal): Promise<string[]> {
    const name = shareName('balancer', key)
    const parts = await together([
      balancers.search(({ backendAddressPools }) => named(backendAddressPools, name) !== undefined, signal),
      publicIps.search((ip) => isMadeUnder(ip, key, 'load_balancer'), signal),
    ])
    const seen = new Set(parts.flat().map(({ id = '' }) => parseId(id).group))
    return [...(seen.size > 0 ? seen : (await account.groups.ofNetworks(key.owner, signal)).keys())]
  }

  async function dismantle(key: ResourceKey, group: string, signal: AbortSignal): Promise<void> {
    const name = shareName('balancer', key)
    const ids = [false, true].map((internal) => sharedId(account, group, internal))
    if (ids.every((id) => excludes(key, poolId(id, name)))) return
    await editFirewall(account, placeNamed(account, group), (rules) => withAllowances(rules, name, []), signal)
    await together(
      ids.map((id) => edits.balancers.apply(id, (current) => current && withoutShare(current, name), signal)),
    )
    // Its public IP stays if that has become a reserved address.
    const ip = publicIps.id(group, nameOf(key))
    if (isMadeUnder(await publicIps.get(ip, signal), key, 'load_balancer')) await publicIps.remove(ip, signal)
  }

  return {
    async ensure(key, spec, signal) {
      checkSpec(spec)
      const [place, name] = [placeOf(account, spec.network), shareName('balancer', key)]
      const id = sharedId(account, place.name, spec.internal)
      const [before, other] = await together([
        balancers.get(id, signal),
        balancers.get(sharedId(account, place.name, !spec.internal), signal),
      ])
      if (named(other?.backendAddressPools, name)) {
        throw new PluginError('invalid', 'A load balancer cannot change between internal and public. Make a new one.')
      }
      checkTargetsFree(before, name, spec)
      const share = {
        balancer: id,
        name,
        frontend: await provideFrontend(account, { key, place, spec, balancer: before }, signal),
      }
      const blank = blankBalancer(account.settings.location)
      const balancer = await edits.balancers.apply(id, (current) => withShare(current ?? blank, share, spec), signal)
      const pool = named(balancer?.backendAddressPools, name)
      if (!balancer || !pool) throw new PluginError('transient', `${id} was replaced while it was being changed.`)
      await seatMembers(account, { key, place, spec, present: membersOf(pool) }, signal)
      return describe(balancer, name, signal)
    },

    async find(key, signal) {
      if (key.cloudId) return findById(key.cloudId, signal)
      for (const group of await locate(key, signal)) {
        const ids = [false, true].map((internal) =>
          poolId(sharedId(account, group, internal), shareName('balancer', key)),
        )
        const found = (await together(ids.map((id) => findById(id, signal)))).find(Boolean)
        if (found) return found
      }
      return undefined
    },

    async *list(owner, signal) {
      const [all, ips] = await together([
        balancers.search(() => true, signal),
        publicIps.search((ip) => belongsTo(ip, owner, 'load_balancer'), signal),
      ])
      const halfMade = new Map(ips.map((ip) => [keyIn(ip), ip]))
      for (const balancer of all) {
        for (const { name = '' } of balancer.backendAddressPools ?? []) {
          if (!name.startsWith(ownerPrefix('balancer', owner))) continue
          halfMade.delete(keyInName(name))
          yield await describe(balancer, name, signal)
        }
      }
      for (const [key, { id = '', ipAddress = '' }] of halfMade) {
        const pool = poolId(sharedId(account, parseId(id).group, false), shareName('balancer', { id: key, owner }))
        yield { key, id: pool, address: ipAddress }
      }
    },

    async remove(key, signal) {
      for (const group of await locate(key, signal)) await dismantle(key, group, signal)
    },

    async drift(key, spec, signal) {
      const [place, name] = [placeOf(account, spec.network), shareName('balancer', key)]
      const id = sharedId(account, place.name, spec.internal)
      const [balancer, firewall] = await together([
        balancers.get(id, signal),
        account.firewalls.require(place.firewall, signal),
      ])
      const [frontend, members] = [frontendOf(balancer, name), addressesOf(spec)]
      if (!balancer || !frontend) return 'its frontend was removed'
      if (withShare(balancer, { balancer: id, name, frontend }, spec) !== balancer)
        return 'its rules or probes were changed'
      if (!matches(membersOf(named(balancer.backendAddressPools, name)), members)) return 'its members were changed'
      const isOpen = withAllowances(firewall, name, allowancesOf(key, spec, members)) === firewall
      return isOpen ? undefined : 'its rules in the security group were changed'
    },
  }
}

function addressesOf({ members }: LoadBalancerSpec): string[] {
  return [...new Set(members.map(({ address }) => address))]
}

type Seating = { key: ResourceKey; place: Place; spec: LoadBalancerSpec; present: string[] }

/** Probes pass the firewall whether or not clients do, so it is open for a member for as long as that is in the pool. */
async function seatMembers(
  account: Account,
  { key, place, spec, present }: Seating,
  signal: AbortSignal,
): Promise<void> {
  const [name, wanted] = [shareName('balancer', key), addressesOf(spec)]
  const open = (members: string[]): Promise<void> =>
    editFirewall(account, place, (rules) => withAllowances(rules, name, allowancesOf(key, spec, members)), signal)

  await open([...present, ...wanted])
  if (matches(present, wanted)) return
  const virtualNetwork = { id: place.virtualNetwork }
  const pool = {
    loadBalancerBackendAddresses: wanted.map((ipAddress) => ({ name: ipAddress, ipAddress, virtualNetwork })),
  }
  const balancer = parseId(sharedId(account, place.name, spec.internal)).name
  const pools = account.clients.network.loadBalancerBackendAddressPools
  await account.operations.run(
    (options) => pools.beginCreateOrUpdate(place.name, balancer, name, pool, options),
    signal,
  )
  await open(wanted)
}
