import type { _InstanceType, InstanceTypeInfo } from '@aws-sdk/client-ec2'
import { tolerate } from '../../kit/refusals.ts'
import { type MachineType, PluginError } from '../../sdk/index.ts'
import type { Call } from '../account.ts'
import { exactly } from '../tags.ts'
import { ARCHITECTURES } from './images.ts'
import { readPrice, readSpotPrice } from './prices.ts'

/** What most types take, the root disk included. */
const USUAL_ATTACHMENTS = 27
/** A few types take more, but there are only so many names to attach them under. */
const MOST_VOLUMES = 100

const GPU_RESOURCES: Record<string, string> = { NVIDIA: 'nvidia.com/gpu', AMD: 'amd.com/gpu' }

type Hardware = Pick<MachineType, 'architecture' | 'cpus' | 'memoryMiB' | 'maxVolumes' | 'devices'>

export function machineTypes(call: Call, names: string[]): Promise<MachineType[]> {
  return Promise.all(names.map((name) => machineType(call, name)))
}

export async function machineType(call: Call, name: string): Promise<MachineType> {
  const { region, prices } = call.settings
  const hardware = await hardwareOf(call, name)
  const zones = await call.recall(readOfferings, name)
  const pricePerHour = prices[name] ?? (await call.recall(readPrice, name))
  const spotPricePerHour = await call.recall(readSpotPrice, name)
  return { name, ...hardware, region, zones, pricePerHour, ...(spotPricePerHour && { spotPricePerHour }) }
}

/** Refuses a type that Slipway cannot use. */
export async function hardwareOf(call: Call, name: string): Promise<Hardware> {
  const type = await call.recall(readType, name)
  const [architecture] = type.ProcessorInfo?.SupportedArchitectures?.flatMap((one) => ARCHITECTURES[one] ?? []) ?? []
  if (!architecture) throw new PluginError('invalid', `The machine type "${name}" runs no Linux for amd64 or arm64.`)
  if (type.EbsInfo?.NvmeSupport !== 'required') {
    throw new PluginError(
      'invalid',
      `The machine type "${name}" is not built on Nitro, so it cannot tell its disks by their ids. Use a newer one, such as t3.medium or m6i.large.`,
    )
  }
  const devices = devicesOf(type)
  return {
    architecture,
    cpus: cpusOf(type),
    memoryMiB: type.MemoryInfo?.SizeInMiB ?? 0,
    maxVolumes: Math.min((type.EbsInfo.MaximumEbsAttachments ?? USUAL_ATTACHMENTS) - 1, MOST_VOLUMES),
    ...(devices && { devices }),
  }
}

export const cpusOf = ({ VCpuInfo }: InstanceTypeInfo): number => VCpuInfo?.DefaultVCpus ?? 0

export async function readType(call: Call, name: string): Promise<InstanceTypeInfo> {
  const asked = call.ec2.list('DescribeInstanceTypes', 'InstanceTypes', { InstanceTypes: [name as _InstanceType] })
  const [type] = (await tolerate(/^InvalidInstanceType/, asked)) ?? []
  if (!type) throw new PluginError('invalid', `There is no machine type "${name}" in ${call.settings.region}.`)
  return type
}

async function readOfferings(call: Call, name: string): Promise<string[]> {
  const offerings = await call.ec2.list('DescribeInstanceTypeOfferings', 'InstanceTypeOfferings', {
    LocationType: 'availability-zone',
    Filters: [exactly('instance-type', name)],
  })
  return offerings.flatMap(({ Location }) => Location ?? []).sort()
}

function devicesOf({ GpuInfo, NeuronInfo }: InstanceTypeInfo): Record<string, number> | undefined {
  const gpus = GpuInfo?.Gpus?.map(({ Manufacturer = '', Count }) => [GPU_RESOURCES[Manufacturer], Count] as const)
  const neurons = NeuronInfo?.NeuronDevices?.map(({ Count }) => ['aws.amazon.com/neuron', Count] as const)
  const devices = [...(gpus ?? []), ...(neurons ?? [])].filter(([resource, count]) => resource && count)
  return devices.length > 0 ? Object.fromEntries(devices) : undefined
}
