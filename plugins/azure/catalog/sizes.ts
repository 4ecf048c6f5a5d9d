import type { ResourceSku } from '@azure/arm-compute'
import { type Ask, rememberedOne } from '../../kit/remembered.ts'
import { type MachineType, PluginError } from '../../sdk/index.ts'
import { type Clients, everyItem } from '../arm/clients.ts'
import { zoneName } from '../zones.ts'

export type Size = {
  type: Omit<MachineType, 'pricePerHour' | 'spotPricePerHour'>
  /** The name of its quota, and how much of that it takes. A size with some CPUs switched off still counts them all. */
  family: string
  cores: number
  /** Hyper-V generations, such as `V2`. */
  generations: string[]
  hasSpot: boolean
  hasPremiumDisks: boolean
  hasScsi: boolean
}

type Offer = { zones: string[]; sizes: Map<string, Size> }

const AMD_GPU = /_NV\d+as_v4$|_NG\d|_MI\d+|_V710_/i

/** The VM sizes of one location, as this subscription may have them. */
export class Sizes {
  readonly #location: string
  readonly #offer: Ask<Offer>

  constructor({ compute }: Clients, location: string) {
    this.#location = location
    this.#offer = rememberedOne(async (abortSignal) => {
      const skus = await everyItem(compute.resourceSkus.list({ filter: `location eq '${location}'`, abortSignal }))
      return offerOf(skus, location)
    })
  }

  async zones(signal: AbortSignal): Promise<string[]> {
    return (await this.#offer(signal)).zones
  }

  async checkZone(zone: string, signal: AbortSignal): Promise<void> {
    const zones = await this.zones(signal)
    if (zones.includes(zone)) return
    throw new PluginError('invalid', `There is no zone "${zone}". The zones are: ${zones.join(', ')}.`)
  }

  async get(name: string, signal: AbortSignal): Promise<Size> {
    const size = (await this.#offer(signal)).sizes.get(name.toLowerCase())
    const listing = `\`az vm list-skus --location ${this.#location}\` lists the sizes.`
    if (!size) throw new PluginError('invalid', `${this.#location} has no VM size "${name}". ${listing}`)
    if (size.type.name !== name) throw new PluginError('invalid', `Write the VM size "${name}" as ${size.type.name}.`)
    if (size.hasScsi) return size
    throw new PluginError(
      'invalid',
      `${name} takes its disks by NVMe only, and Debian 12 gives those no fixed path. Choose a size with SCSI, such as a v5.`,
    )
  }
}

function offerOf(skus: ResourceSku[], location: string): Offer {
  const machines = skus.filter(({ resourceType }) => resourceType === 'virtualMachines')
  if (machines.length === 0) {
    throw new PluginError(
      'invalid',
      `Azure has no VMs in "${location}". \`az account list-locations\` lists the places.`,
    )
  }
  const numbers = [...new Set(machines.flatMap(zonesOf))].sort()
  const sizes = machines.map((sku) => sizeOf(sku, location, numbers.length > 0))
  // A subscription can be kept out of a whole zone, and a network's first zone is where machines go by default.
  const open = numbers.map((number) => zoneName(location, number)).filter((zone) => sizes.some(isIn(zone)))
  return {
    zones: open.length > 0 ? open : [location],
    sizes: new Map(sizes.map((size) => [size.type.name.toLowerCase(), size])),
  }
}

function isIn(zone: string): (size: Size) => boolean {
  return ({ type }) => type.zones.includes(zone)
}

function zonesOf({ locationInfo = [] }: ResourceSku): string[] {
  return locationInfo.flatMap(({ zones = [] }) => zones)
}

function openZones(sku: ResourceSku, location: string, isZonal: boolean): string[] {
  const { restrictions = [] } = sku
  if (restrictions.some(({ type }) => type === 'Location')) return []
  if (!isZonal) return [location]
  const closed = restrictions.flatMap(({ restrictionInfo }) => restrictionInfo?.zones ?? [])
  const open = zonesOf(sku).filter((number) => !closed.includes(number))
  return open.sort().map((number) => zoneName(location, number))
}

function sizeOf(sku: ResourceSku, location: string, isZonal: boolean): Size {
  const { name = '', family = '', capabilities = [] } = sku
  const can = Object.fromEntries(capabilities.map(({ name = '', value = '' }) => [name, value]))
  const gpus = Number(can.GPUs)
  return {
    type: {
      name,
      architecture: can.CpuArchitectureType === 'Arm64' ? 'arm64' : 'amd64',
      cpus: Number(can.vCPUsAvailable ?? can.vCPUs),
      memoryMiB: Math.round(Number(can.MemoryGB) * 1024),
      maxVolumes: Number(can.MaxDataDiskCount),
      region: location,
      zones: openZones(sku, location, isZonal),
      ...(gpus > 0 && { devices: { [AMD_GPU.test(name) ? 'amd.com/gpu' : 'nvidia.com/gpu']: gpus } }),
    },
    family,
    cores: Number(can.vCPUs),
    generations: (can.HyperVGenerations ?? 'V1').split(','),
    hasSpot: can.LowPriorityCapable === 'True',
    hasPremiumDisks: can.PremiumIO === 'True',
    hasScsi: (can.DiskControllerTypes ?? 'SCSI').includes('SCSI'),
  }
}
