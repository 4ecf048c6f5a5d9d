import type { compute_v1 } from '@googleapis/compute'
import { type Cost, type Order, type Quota, shortQuotas } from '../../kit/quotas.ts'
import { type CapacityType, type Demand, type Needs, PluginError } from '../../sdk/index.ts'
import type { Account } from '../account.ts'
import { seriesOf, type Type } from '../catalog/types.ts'

export type Reported = compute_v1.Schema$Quota

export type Batch = Omit<Demand, 'types'> & { types: Type[] }

/** Of a project's quotas, these are not for the region. It has others under the names that a region's have. */
const GLOBAL_QUOTAS = /^(CPUS_ALL_REGIONS|NETWORKS|SUBNETWORKS|FIREWALLS|ROUTES)$/

/** From the smallest type to the largest. */
export function machineCosts(
  types: Type[],
  capacityTypes: CapacityType[],
  rootDiskGiB: number,
  quotas: Reported[],
): Cost[] {
  const limitOf = (name: string): number | undefined => quotas.find(({ metric }) => metric === name)?.limit ?? undefined

  function cpuQuota(type: Type, capacityType: CapacityType): string {
    // Until a project has been given this quota, its spot machines count as any other.
    if (capacityType === 'spot' && limitOf('PREEMPTIBLE_CPUS')) return 'PREEMPTIBLE_CPUS'
    const series = seriesOf(type)
    return /^(e2|n1|f1|g1)$/.test(series) ? 'CPUS' : `${series.toUpperCase()}_CPUS`
  }

  return types
    .toSorted((one, other) => one.cpus - other.cpus)
    .flatMap((type) =>
      capacityTypes.map((capacityType) => ({
        [cpuQuota(type, capacityType)]: type.cpus,
        CPUS_ALL_REGIONS: type.cpus,
        INSTANCES: 1,
        ROUTES: 1,
        IN_USE_ADDRESSES: 1,
        SSD_TOTAL_GB: rootDiskGiB,
      })),
    )
}

export function byMetric(quotas: Reported[]): Map<string, Quota> {
  return new Map(
    quotas.map(({ metric, usage, limit }) => [
      metric ?? '',
      { title: metric ?? '', used: usage ?? 0, limit: limit ?? Infinity },
    ]),
  )
}

export async function globalQuotas(
  { client, compute, settings: { project } }: Account,
  signal: AbortSignal,
): Promise<Reported[]> {
  const { quotas = [] } = await client.call(
    `read the project ${project}`,
    (options) => compute.projects.get({ project }, options),
    signal,
  )
  return quotas.filter(({ metric }) => GLOBAL_QUOTAS.test(metric ?? ''))
}

export function checkQuotas({ host, settings }: Account, needs: Needs, batches: Batch[], quotas: Reported[]): void {
  const networks = needs.networks.map(({ within, openings = [] }): Order => {
    // Beside the openings, there is a rule for machines, one for pods and, in an existing network, one that closes it.
    const parts = { SUBNETWORKS: 1, FIREWALLS: openings.length + (within ? 3 : 2) }
    return { count: 1, costs: [within ? parts : { ...parts, NETWORKS: 1 }] }
  })
  const short = (size: 'least' | 'most'): string => {
    const machines = batches.map((batch) => ({
      count: batch[size],
      costs: machineCosts(batch.types, batch.capacityTypes, settings.root_disk_gib, quotas),
    }))
    return shortQuotas(byMetric(quotas), [...networks, ...machines])
  }
  const [atFirst, atMost] = [short('least'), short('most')]
  const remedy = `Ask for more in the Google Cloud console under Quotas, for ${settings.region}, or choose other types.`
  if (atFirst && !needs.isUnderWay) {
    throw new PluginError('capacity', `The install does not fit the quota of ${atFirst}. ${remedy}`)
  }
  if (atMost) host.progress(`The quota of ${atMost} may keep the pools from their largest size. ${remedy}`)
}
