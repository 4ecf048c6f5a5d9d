import type { Subnet, VirtualNetwork } from '@azure/arm-network'
import { contains, overlaps, roomFor } from '../../kit/ranges.ts'
import { PluginError } from '../../sdk/index.ts'

export function rangesOf({ addressPrefix, addressPrefixes = [] }: Subnet): string[] {
  return (addressPrefix ? [addressPrefix] : addressPrefixes).filter(isIpv4)
}

export function spaceOf({ addressSpace }: VirtualNetwork): string[] {
  return addressSpace?.addressPrefixes?.filter(isIpv4) ?? []
}

/** The range for a new subnet of an existing network: the one wanted, which must be free, or else any that is. */
export function rangeWithin(network: VirtualNetwork, wanted: string | undefined): string {
  const [space, taken] = [spaceOf(network), network.subnets?.flatMap(rangesOf) ?? []]
  const isFree = (cidr: string): boolean =>
    space.some((range) => contains(range, cidr)) && !taken.some((range) => overlaps(range, cidr))
  const range = wanted ? isFree(wanted) && wanted : roomFor([22, 24], space, taken)
  if (range) return range
  throw new PluginError(
    'invalid',
    `${network.id} has no room for ${wanted ?? 'a /24'}. It spans ${space.join(', ')}, and its subnets take ` +
      `${taken.join(', ') || 'nothing'}. Give a free range as \`cidr\`.`,
  )
}

/** Azure refuses a rule whose ranges overlap. */
export function outermost(ranges: string[]): string[] {
  const distinct = [...new Set(ranges)]
  return distinct.filter((range) => !distinct.some((other) => other !== range && contains(other, range))).sort()
}

function isIpv4(range: string): boolean {
  return !range.includes(':')
}
