// What is on sale: sizes, images, prices and quotas.
import { PUBLIC_IP, type Subscription, same, VM } from './subscription.ts'

export const ZONES: Record<string, string[]> = { eastus2: ['1', '2', '3'], westcentralus: [] }

const size = (name: string, family: string, cpus: number, price: number | undefined, more = {}) => ({
  name,
  family,
  cpus,
  price,
  zones: ['2', '3', '1'],
  closed: [] as string[],
  capabilities: {} as Record<string, string>,
  ...more,
})

const SIZES = [
  size('Standard_D2s_v4', 'standardDSv4Family', 2, 0.096),
  size('Standard_D4s_v4', 'standardDSv4Family', 4, 0.192),
  size('Standard_D8s_v4', 'standardDSv4Family', 8, 0.384),
  size('Standard_D2s_v5', 'standardDSv5Family', 2, 0.096, { closed: ['3'] }),
  size('Standard_D2_v4', 'standardDv4Family', 2, undefined, { capabilities: { PremiumIO: 'False' } }),
  size('Standard_B2s', 'standardBSFamily', 2, 0.0416, { capabilities: { LowPriorityCapable: 'False' } }),
  size('Standard_D2ps_v5', 'standardDPSv5Family', 2, 0.077, { capabilities: { CpuArchitectureType: 'Arm64' } }),
  size('Standard_D2s_v6', 'StandardDsv6Family', 2, 0.101, { capabilities: { DiskControllerTypes: 'NVMe' } }),
  size('Standard_NC4as_T4_v3', 'Standard NCASv3_T4 Family', 4, 0.526, { zones: ['2'], capabilities: { GPUs: '1' } }),
]

export const sizeNamed = (name: string) => SIZES.find((size) => same(size.name, name))
export const maxDisksOf = ({ cpus }: { cpus: number }) => cpus * 2

const VERSIONS = ['0.20240102.1614', '0.20261201.2301', '0.20261201.999', '0.20250316.2053']

const IMAGES = [
  { urn: 'Debian:debian-12:12-gen2', properties: { architecture: 'x64', hyperVGeneration: 'V2' } },
  { urn: 'Debian:debian-12:12-arm64', properties: { architecture: 'Arm64', hyperVGeneration: 'V2' } },
  { urn: 'vendor:hardened:12', properties: { architecture: 'x64', hyperVGeneration: 'V2', plan: { name: '12' } } },
].map((image) => ({ ...image, versions: VERSIONS }))

export const imageOf = ({ publisher, offer, sku }) =>
  IMAGES.find(({ urn }) => same(urn, `${publisher}:${offer}:${sku}`))

export function skusIn(location: string) {
  const zonesHere = ZONES[location]
  if (!zonesHere) return []
  const machines = SIZES.map((size) => {
    const capabilities = {
      vCPUs: `${size.cpus}`,
      MemoryGB: `${size.cpus * 4}`,
      MaxDataDiskCount: `${maxDisksOf(size)}`,
      HyperVGenerations: 'V1,V2',
      CpuArchitectureType: 'x64',
      LowPriorityCapable: 'True',
      PremiumIO: 'True',
      ...size.capabilities,
    }
    const restrictionInfo = { locations: [location], zones: size.closed }
    const restriction = { type: 'Zone', values: [location], restrictionInfo, reasonCode: 'NotAvailableForSubscription' }
    return {
      resourceType: 'virtualMachines',
      name: size.name,
      family: size.family,
      locations: [location],
      locationInfo: [{ location, zones: size.zones.filter((zone) => zonesHere.includes(zone)) }],
      capabilities: Object.entries(capabilities).map(([name, value]) => ({ name, value })),
      restrictions: size.closed.length > 0 && zonesHere.length > 0 ? [restriction] : [],
    }
  })
  return [{ resourceType: 'disks', name: 'Premium_LRS', locations: [location] }, ...machines]
}

/** The meters that the retail list has for one size, the wanted ones last. */
export function metersOf(name: string) {
  const price = sizeNamed(name)?.price
  if (price === undefined) return []
  const short = name.replace('Standard_', '').replaceAll('_', ' ')
  return [
    ['Virtual Machines D Series Windows', short, price * 2],
    ['Virtual Machines D Series Windows', `${short} Spot`, price / 2],
    ['D Series Cloud Services', short, price * 3],
    ['Virtual Machines D Series', `${short} Low Priority`, price / 5],
    ['Virtual Machines D Series', `${short} Spot`, price / 4],
    ['Virtual Machines D Series', short, price],
  ].map(([productName, skuName, retailPrice]) => ({ productName, skuName, retailPrice, unitOfMeasure: '1 Hour' }))
}

export function usagesOf(subscription: Subscription, provider: string, location: string) {
  const usage = (value: string, localizedValue: string, currentValue: number) => ({
    name: { value, localizedValue },
    unit: 'Count',
    currentValue,
    limit: subscription.limits[value] ?? 1000,
  })
  const here = (type: string) => subscription.all(type).filter((resource) => resource.location === location)
  if (same(provider, 'Microsoft.Network'))
    return [usage('PublicIPAddresses', 'Public IP Addresses', here(PUBLIC_IP).length)]

  const machines = here(VM).map(({ properties }) => ({
    ...sizeNamed(properties.hardwareProfile.vmSize),
    isSpot: properties.priority === 'Spot',
  }))
  const cores = (counts: (machine) => boolean) => machines.filter(counts).reduce((sum, { cpus }) => sum + cpus, 0)
  return [
    usage(
      'cores',
      'Total Regional vCPUs',
      cores(({ isSpot }) => !isSpot),
    ),
    usage(
      'lowPriorityCores',
      'Total Regional Low-priority vCPUs',
      cores(({ isSpot }) => isSpot),
    ),
    ...[...new Set(SIZES.map(({ family }) => family))].map((name) =>
      usage(
        name,
        `${name} vCPUs`,
        cores(({ family, isSpot }) => family === name && !isSpot),
      ),
    ),
  ]
}
