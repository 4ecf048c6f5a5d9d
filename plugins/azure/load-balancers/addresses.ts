import type { FrontendIPConfiguration, LoadBalancer, PublicIPAddress } from '@azure/arm-network'
import { together } from '../../kit/together.ts'
import type { Address, AddressSpec, Iaas, ResourceKey } from '../../sdk/index.ts'
import type { Account } from '../account.ts'
import { parseId } from '../arm/ids.ts'
import { type Place, placeOf } from '../networks/place.ts'
import { belongsTo, checkOwn, excludes, foreignTags, isMadeUnder, keyIn, nameOf, tagsOf } from '../ownership.ts'
import { addressAt, internalFrontend, inUse, providePublicIp, sharedId } from './frontends.ts'
import {
  blankBalancer,
  frontendOf,
  keyInName,
  named,
  ownerPrefix,
  shareName,
  withFrontend,
  withoutShare,
} from './layout.ts'

/** A public one is a public IP. Azure cannot reserve a private address, so that is held by a frontend with no rules. */
export function addresses(account: Account): NonNullable<Iaas['addresses']> {
  const { balancers, edits, publicIps } = account

  const ofIp = (ip: PublicIPAddress): Address => ({
    key: keyIn(ip),
    id: publicIps.canonical(ip.id),
    address: ip.ipAddress ?? '',
  })

  const ofFrontend = ({ id, name = '', privateIPAddress = '' }: FrontendIPConfiguration): Address => ({
    key: keyInName(name),
    id: `${balancers.canonical(id)}/frontendIPConfigurations/${name}`,
    address: privateIPAddress,
  })

  const isPrivate = (id: string): boolean => parseId(id).child !== undefined

  async function findById(id: string, signal: AbortSignal): Promise<Address | undefined> {
    const { child } = parseId(id)
    if (child) {
      const frontend = named((await balancers.get(id, signal))?.frontendIPConfigurations, child.name)
      return frontend && ofFrontend(frontend)
    }
    const ip = await publicIps.get(id, signal)
    return ip && ofIp(ip)
  }

  async function listed(owner: ResourceKey['owner'], signal: AbortSignal): Promise<Address[]> {
    const [ips, all] = await together([
      publicIps.search((ip) => belongsTo(ip, owner, 'address'), signal),
      balancers.search(() => true, signal),
    ])
    const frontends = all.flatMap(({ frontendIPConfigurations = [] }) => frontendIPConfigurations)
    const prefix = ownerPrefix('address', owner)
    return [...ips.map(ofIp), ...frontends.filter(({ name }) => name?.startsWith(prefix)).map(ofFrontend)]
  }

  async function find(key: ResourceKey, signal: AbortSignal): Promise<Address | undefined> {
    if (key.cloudId) return findById(key.cloudId, signal)
    const seen = (await listed(key.owner, signal)).find((address) => address.key === key.id)
    if (seen) return seen
    // The lists may be behind.
    for (const group of (await account.groups.ofNetworks(key.owner, signal)).keys()) {
      const frontend = `${sharedId(account, group, true)}/frontendIPConfigurations/${shareName('address', key)}`
      const found = (await findById(publicIps.id(group, nameOf(key)), signal)) ?? (await findById(frontend, signal))
      if (found) return found
    }
    return undefined
  }

  /** Makes a balancer's own public IP the reserved one, by its tags alone. */
  async function takeOver(key: ResourceKey, holder: string, signal: AbortSignal): Promise<PublicIPAddress | undefined> {
    const frontend = frontendOf(await balancers.get(holder, signal), balancers.parse(holder).child?.name ?? '')
    const id = frontend?.publicIPAddress?.id
    const ip = id ? await publicIps.get(id, signal) : undefined
    if (isMadeUnder(ip, key, 'address')) return ip
    if (!id || !ip || !belongsTo(ip, key.owner, 'load_balancer')) return undefined
    const { group, name } = publicIps.parse(id)
    const tags = { ...foreignTags(ip), ...tagsOf(key, 'address') }
    return account.clients.network.publicIPAddresses.updateTags(group, name, { tags }, { abortSignal: signal })
  }

  async function reservePublic(
    key: ResourceKey,
    place: Place,
    spec: AddressSpec,
    signal: AbortSignal,
  ): Promise<Address> {
    const present = [...(await publicIps.list(place.name, signal)).values()].find((ip) =>
      isMadeUnder(ip, key, 'address'),
    )
    const ip =
      (present?.provisioningState === 'Succeeded' && present) ||
      (!present && spec.balancer && (await takeOver(key, spec.balancer, signal))) ||
      (await providePublicIp(account, { key, place, kind: 'address' }, signal))
    checkOwn(ip, key, 'address')
    return ofIp(ip)
  }

  async function reservePrivate(key: ResourceKey, place: Place, signal: AbortSignal): Promise<Address> {
    const [id, name] = [sharedId(account, place.name, true), shareName('address', key)]
    const wanted = await internalFrontend(account, place, name, signal)
    const blank = blankBalancer(account.settings.location)
    const balancer = await edits.balancers.apply(id, (current) => withFrontend(current ?? blank, wanted), signal)
    const address = await addressAt(account, named(balancer?.frontendIPConfigurations, name), signal)
    return { key: key.id, id: `${id}/frontendIPConfigurations/${name}`, address }
  }

  return {
    find,

    async ensure(key, spec, signal) {
      const place = placeOf(account, spec.network)
      return spec.internal ? reservePrivate(key, place, signal) : reservePublic(key, place, spec, signal)
    },

    async *list(owner, signal) {
      yield* await listed(owner, signal)
    },

    async remove(key, signal) {
      const { id } = (await find({ ...key, cloudId: undefined }, signal)) ?? {}
      if (!id || excludes(key, id)) return
      if (isPrivate(id)) {
        await edits.balancers.apply(balancers.canonical(id), (current) => current && released(current, key), signal)
        return
      }
      const ip = checkOwn(await publicIps.get(id, signal), key, 'address')
      if (ip?.ipConfiguration) throw inUse(id, ip.ipConfiguration.id)
      await publicIps.remove(id, signal)
    },
  }
}

function released(balancer: LoadBalancer, key: ResourceKey): LoadBalancer | undefined {
  const name = shareName('address', key)
  const frontend = named(balancer.frontendIPConfigurations, name)
  const [user] = frontend?.loadBalancingRules ?? []
  if (user) throw inUse(frontend?.id, user.id)
  return withoutShare(balancer, name)
}
