import { z } from 'zod'
import type { Needs } from '../../sdk/index.ts'
import { hasStatus } from '../api/errors.ts'
import type { Flavor } from '../api/models.ts'
import type { Cloud } from '../cloud.ts'
import { isFloating } from '../load-balancers/addresses.ts'
import { rootVolumeGib } from '../machines/launch.ts'

/** By the names that `openstack quota show` has. A negative limit is none. */
type Quotas = Record<string, { used: number; limit: number }>

/** So many machines, of any of these flavors. */
type Batch = { flavors: Flavor[]; count: number }

const Limits = z.object({ absolute: z.record(z.string(), z.number()) })
const Details = z.record(z.string(), z.object({ used: z.number(), limit: z.number() }))

export async function readQuotas(cloud: Cloud, signal: AbortSignal): Promise<Quotas> {
  const limits = { method: 'GET', path: 'limits' } as const
  const { absolute: nova } = await cloud.nova.read(limits, 'limits', Limits, signal)
  const { absolute: cinder } = await cloud.cinder.read(limits, 'limits', Limits, signal)
  const path = `quotas/${(await cloud.session.token(signal)).project}/details`
  const neutron = await cloud.neutron
    .read({ method: 'GET', path }, 'quota', Details, signal)
    // The details are an extension, which a cloud may lack or keep to its administrators.
    .catch((error: unknown) => (hasStatus(error, 403, 404) ? {} : Promise.reject(error)))
  const quota = (used = 0, limit = -1): Quotas[string] => ({ used, limit })
  return {
    ...neutron,
    instances: quota(nova.totalInstancesUsed, nova.maxTotalInstances),
    cores: quota(nova.totalCoresUsed, nova.maxTotalCores),
    ram: quota(nova.totalRAMUsed, nova.maxTotalRAMSize),
    volumes: quota(cinder.totalVolumesUsed, cinder.maxTotalVolumes),
    gigabytes: quota(cinder.totalGigabytesUsed, cinder.maxTotalVolumeGigabytes),
  }
}

/** The least that networks, balancers and machines take of each quota. */
export function takenBy(
  cloud: Cloud,
  { networks, balancers = [] }: Pick<Needs, 'networks' | 'balancers'>,
  batches: Batch[],
): Record<string, number> {
  const { settings } = cloud
  const ownNetworks = networks.filter(({ within }) => !within).length
  const ofOctavia = settings.load_balancers ? [] : balancers
  const total = (ofOne: (flavor: Flavor) => number): number =>
    batches.reduce((sum, { flavors, count }) => sum + count * Math.min(...flavors.map(ofOne)), 0)
  const machines = total(() => 1)
  return {
    security_group: networks.length,
    network: ownNetworks,
    subnet: ownNetworks,
    router: ownNetworks,
    instances: machines,
    cores: total(({ vcpus }) => vcpus),
    ram: total(({ ram }) => ram),
    port: machines + ofOctavia.length,
    floatingip: (settings.floating_ips ? machines : 0) + ofOctavia.filter((one) => isFloating(cloud, one)).length,
    security_group_rule: settings.pod_routes ? machines : 0,
    volumes: total((flavor) => (rootVolumeGib(settings, flavor) ? 1 : 0)),
    gigabytes: total((flavor) => rootVolumeGib(settings, flavor) ?? 0),
  }
}

export function shortQuotas(quotas: Quotas, needed: Record<string, number>): string[] {
  return Object.entries(needed).flatMap(([name, amount]) => {
    const { used = 0, limit = -1 } = quotas[name] ?? {}
    const isShort = amount > 0 && limit >= 0 && used + amount > limit
    return isShort ? [`${name} (${amount} needed, and ${used} of ${limit} in use)`] : []
  })
}
