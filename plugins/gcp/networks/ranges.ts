import { divide, firstFree, overlaps, rangeByName } from '../../kit/ranges.ts'
import { PluginError } from '../../sdk/index.ts'
import type { Account } from '../account.ts'
import { idIn } from '../api/links.ts'

/** Clear of the pods' and Services' usual ranges, and of 10.128.0.0/9, which Google's automatic subnets take. */
const POOL = '10.0.0.0/10'
const PREFIX_LENGTH = 20

/** The range wanted if it is free. Else the search starts where the name says, so that two networks can most likely be peered. */
export function chooseRange(name: string, wanted: string | undefined, taken: string[]): string {
  const slots = divide(POOL, PREFIX_LENGTH)
  const start = slots.indexOf(rangeByName(name, POOL))
  const range = wanted ?? firstFree([...slots.slice(start), ...slots], PREFIX_LENGTH, taken)
  const obstacles = taken.filter((other) => overlaps(other, range ?? POOL))
  if (range && obstacles.length === 0) return range
  throw new PluginError(
    'invalid',
    `The VPC network has no room for ${wanted ?? `a range in ${POOL}`}: its subnets take ${obstacles.join(', ')}. Give a free range as \`cidr\`.`,
  )
}

/** The ranges of an existing VPC network's subnets, in every region. */
export async function rangesIn(account: Account, vpc: string, signal: AbortSignal): Promise<string[]> {
  const { client, compute, networks, settings } = account
  await networks.require(vpc, signal)
  const subnets = await client.everyItem(
    `list the subnets of ${vpc}`,
    async (pageToken, options) => {
      const { status, headers, data } = await compute.subnetworks.aggregatedList(
        { project: settings.project, pageToken },
        options,
      )
      const items = Object.values(data.items ?? {}).flatMap(({ subnetworks = [] }) => subnetworks)
      return { status, headers, data: { ...data, items } }
    },
    signal,
  )
  return subnets
    .filter(({ network }) => idIn(network) === vpc)
    .flatMap((subnet) => [subnet, ...(subnet.secondaryIpRanges ?? [])])
    .flatMap(({ ipCidrRange }) => ipCidrRange ?? [])
}
