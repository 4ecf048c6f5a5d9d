import type { Image as Ami } from '@aws-sdk/client-ec2'
import { tolerate } from '../../kit/refusals.ts'
import { type Architecture, PluginError } from '../../sdk/index.ts'
import type { Call } from '../account.ts'
import { exactly } from '../tags.ts'

/** The account from which Debian publishes its releases, outside GovCloud and China. */
const DEBIAN = '136693071363'

const ID = /^ami-[\da-f]+$/
const DEBIAN_NAME = /^debian-(\d+)(?:-(amd64|arm64))?$/
/** Anyone can publish an image under any name, so a name counts only with its owner. */
const OWNED_NAME = /^(\d{12}|self|amazon)\/(.+)$/

export const ARCHITECTURES: Record<string, Architecture> = { x86_64: 'amd64', arm64: 'arm64' }

export type Image = { id: string; architecture: Architecture | undefined; rootDevice: string; rootGiB: number }

export async function resolveImage(call: Call, name: string): Promise<Image> {
  if (ID.test(name)) return call.recall(readImage, name)
  const { owner, pattern } = searchFor(name)
  const Filters = [{ Name: 'name', Values: [pattern] }, exactly('state', 'available')]
  const images = await call.ec2.list('DescribeImages', 'Images', { Owners: [owner], Filters })
  const [newest] = images.sort(({ CreationDate: one = '' }, { CreationDate: other = '' }) => other.localeCompare(one))
  if (newest) return describe(newest)
  throw new PluginError(
    'invalid',
    `There is no image "${name}" in ${call.settings.region}: the account ${owner} shares none named ${pattern}.`,
  )
}

export async function readImage(call: Call, id: string): Promise<Image> {
  const found = ID.test(id) && (await tolerate(/^InvalidAMIID/, call.ec2.send('DescribeImages', { ImageIds: [id] })))
  const [image] = (found && found.Images) || []
  if (image) return describe(image)
  throw new PluginError('invalid', `There is no image "${id}" in ${call.settings.region}. It may have been withdrawn.`)
}

function searchFor(name: string): { owner: string; pattern: string } {
  const [, release, architecture = 'amd64'] = DEBIAN_NAME.exec(name) ?? []
  // A release's name goes on with its date.
  if (release) return { owner: DEBIAN, pattern: `debian-${release}-${architecture}-2*` }
  const [, owner, pattern] = OWNED_NAME.exec(name) ?? []
  if (owner && pattern) return { owner, pattern }
  throw new PluginError(
    'invalid',
    `There is no image "${name}". Give debian-12, debian-12-arm64, an id such as ami-0a1b2c3d, or OWNER/NAME, where OWNER is an account's id, self or amazon.`,
  )
}

function describe({ ImageId = '', Architecture, RootDeviceName = '', BlockDeviceMappings = [] }: Ami): Image {
  const root = BlockDeviceMappings.find(({ DeviceName }) => DeviceName === RootDeviceName)
  return {
    id: ImageId,
    architecture: ARCHITECTURES[Architecture ?? ''],
    rootDevice: RootDeviceName,
    rootGiB: root?.Ebs?.VolumeSize ?? 0,
  }
}
