import { z } from 'zod'
import { type Ask, remembered, rememberedOne } from '../kit/remembered.ts'
import { type Catalog, type MachineType, PluginError } from '../sdk/index.ts'
import { type Flavor, type Image, type Net, Zone } from './api/models.ts'
import type { Service } from './api/service.ts'
import type { Project } from './project.ts'

/** OpenStack has no prices. These are near a public cloud's, so that the autoscaler takes a smaller flavor for cheaper. */
const [PRICE_PER_CPU, PRICE_PER_GIB] = [0.03, 0.004]

/** What the cloud's operator has set up, which seldom changes. */
export type Offers = Catalog & {
  flavor(name: string, signal: AbortSignal): Promise<Flavor>
  image(name: string, signal: AbortSignal): Promise<Image>
  zones: Ask<string[]>
  diskZones: Ask<string[]>
  /** The id of the network that floating IPs come from. */
  externalNetwork: Ask<string>
}

export function openOffers(project: Project): Offers {
  const { settings, session } = project
  const zones = rememberedOne((signal) => zonesOf(project.nova, signal))
  const flavor = remembered(async (name, signal) => flavorNamed(name, await project.flavors.survey({}, signal)))

  async function image(name: string, signal: AbortSignal): Promise<Image> {
    // A list leaves out what is hidden, as an operator's older images are, and what the community shares.
    const isId = z.guid().safeParse(name).success
    const images = isId ? [await project.images.get(name, signal)] : await project.images.list({ name }, signal)
    const active = images.flatMap((image) => (image?.status === 'active' ? [image] : []))
    const newest = active.toSorted((one, other) => other.created_at.localeCompare(one.created_at))[0]
    if (newest) return newest
    throw new PluginError('invalid', `Glance has no active image ${name}. \`openstack image list\` shows what it has.`)
  }

  async function machineType(name: string, signal: AbortSignal): Promise<MachineType> {
    const { vcpus, ram } = await flavor(name, signal)
    return {
      name,
      architecture: settings.architecture,
      cpus: vcpus,
      memoryMiB: ram,
      maxVolumes: settings.max_volumes,
      region: (await session.token(signal)).region,
      zones: await zones(signal),
      pricePerHour: settings.prices[name] ?? Number((vcpus * PRICE_PER_CPU + (ram / 1024) * PRICE_PER_GIB).toFixed(5)),
    }
  }

  return {
    flavor,
    image,
    zones,
    diskZones: rememberedOne((signal) => zonesOf(project.cinder, signal)),
    externalNetwork: rememberedOne(async (signal) =>
      externalAmong(await project.networks.list({ 'router:external': 'true' }, signal), settings.external_network),
    ),
    machineTypes: (names, signal) => Promise.all(names.map((name) => machineType(name, signal))),
    resolveImage: async (name, signal) => (await image(name, signal)).id,
  }
}

async function zonesOf(service: Service, signal: AbortSignal): Promise<string[]> {
  const call = { method: 'GET', path: 'os-availability-zone' } as const
  const zones = await service.read(call, 'availabilityZoneInfo', z.array(Zone), signal)
  return zones.flatMap(({ zoneName, zoneState }) => (zoneState.available ? [zoneName] : [])).sort()
}

function flavorNamed(name: string, flavors: Flavor[]): Flavor {
  const flavor = flavors.find((flavor) => flavor.name === name)
  if (flavor) return flavor
  const names = flavors.map((flavor) => flavor.name).sort()
  throw new PluginError('invalid', `Nova has no flavor ${name}. It has: ${names.join(', ')}.`)
}

function externalAmong(networks: Net[], wanted: string | undefined): string {
  const fits = ({ id, name, is_default }: Net): boolean | undefined =>
    wanted === undefined ? is_default || networks.length === 1 : wanted === id || wanted === name
  const [network, rival] = networks.filter(fits)
  if (network && !rival) return network.id
  if (networks.length === 0) {
    const remedy = 'Build in an existing network, with `floating_ips: false`.'
    throw new PluginError('invalid', `Neutron has no external network. ${remedy}`)
  }
  const problem = wanted === undefined || rival ? 'several external networks' : `no external network ${wanted}`
  const choices = networks.map(({ id, name }) => `${name} (${id})`).join(', ')
  throw new PluginError('invalid', `Neutron has ${problem}. Set \`external_network\` to one of: ${choices}.`)
}
