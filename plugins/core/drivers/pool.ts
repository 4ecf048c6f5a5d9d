import { hash } from 'node:crypto'
import { agentParcels, ENTRIES, lockBinaries, lockGuest, lockScripts } from '../../kit/bootstrap/index.ts'
import {
  type CapacityType,
  type DriverContext,
  type MachineType,
  type Offering,
  PluginError,
  type Recipe,
  type Resource,
  type ResourceDriver,
} from '../../sdk/index.ts'
import { networkOf, related } from './related.ts'

const PODS_PER_NODE = 110
/** Pods get neither what the kernel keeps, which grows with the machine, nor what the node's own services need. */
const KERNEL_SHARE = 0.075
const SERVICES_MIB = 100

/** A pool exists only in the ledger. The provider buys its machines. */
export const pool: ResourceDriver<'pool'> = {
  async ensure(resource, context) {
    const { spec } = resource
    const { state: network } = await networkOf(context, resource)
    const unknown = spec.zones.filter((zone) => !network.zones.includes(zone))
    if (unknown.length > 0) {
      throw new PluginError(
        'invalid',
        `The network has no zone ${unknown.join(', ')}. It has: ${network.zones.join(', ')}.`,
      )
    }
    const zones = spec.zones.length > 0 ? spec.zones : network.zones
    const types = await context.iaas.catalog.machineTypes(spec.machineTypes, context.signal)
    const { capacityTypes = ['on-demand'] } = spec
    const offerings = types.flatMap((type) => capacityTypes.flatMap((market) => offeringsOf(type, market, zones)))
    if (offerings.length === 0) {
      throw new PluginError(
        'invalid',
        `None of the types ${spec.machineTypes.join(', ')} is sold as ${capacityTypes.join(' or ')} in ${zones.join(', ')}.`,
      )
    }

    const recipe = await lockRecipe(resource, offerings, context)
    return {
      offerings: context.iaas.zonesAreHosts ? offerings.map((host) => ({ ...host, isHost: true })) : offerings,
      recipe,
    }
  },
  find: async ({ state }) => state ?? undefined,
  remove: async () => {},
}

/** Now, since the first machine of a pool that starts empty may come a year later. */
async function lockRecipe(
  { spec, cloud }: Resource<'pool'>,
  offerings: Offering[],
  context: DriverContext<'pool'>,
): Promise<Recipe> {
  const cluster = await related(context, spec.cluster, 'cluster')
  // No node may be ahead of the control plane, which an upgrade may not have reached yet.
  const { kubernetesVersion = cluster.spec.kubernetesVersion } = cluster.state
  const basis = { ...cluster.spec, kubernetesVersion }
  await lockScripts(context)
  await lockGuest(cloud, context)
  for (const architecture of new Set(offerings.map((offering) => offering.architecture))) {
    await lockBinaries('worker', basis, architecture, context)
    await agentParcels(basis, architecture, context)
  }
  const entries = [ENTRIES.agent, ENTRIES.bootstrap, ENTRIES.guest(cloud), ENTRIES.version('node')]
  const parts = [spec.image, kubernetesVersion, ...(await Promise.all(entries.map((name) => context.lock.get(name))))]
  return { image: spec.image, kubernetesVersion, build: hash('sha256', JSON.stringify(parts)).slice(0, 12) }
}

function offeringsOf(type: MachineType, market: CapacityType, zones: string[]): Offering[] {
  const { name, region, architecture, maxVolumes, cpus, memoryMiB, devices } = type
  const pricePerHour = market === 'spot' ? type.spotPricePerHour : type.pricePerHour
  if (pricePerHour === undefined) return []
  const extras = { ...(market === 'spot' && { spot: true }), ...(devices && { devices }) }
  const memoryBytes = (Math.floor(memoryMiB * (1 - KERNEL_SHARE)) - SERVICES_MIB) * 2 ** 20
  const allocatable = { cpuMillis: cpus * 1000, memoryBytes, pods: PODS_PER_NODE }
  return type.zones
    .filter((zone) => zones.includes(zone))
    .map((zone) => ({ type: name, zone, region, architecture, allocatable, maxVolumes, pricePerHour, ...extras }))
}
