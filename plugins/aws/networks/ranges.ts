import { z } from 'zod'
import { contains, divide, overlaps, prefixOf, roomFor, subnetOf } from '../../kit/ranges.ts'
import { PluginError } from '../../sdk/index.ts'
import { MAX_ZONES } from '../settings.ts'

/** A VPC is at most a /16. A /24 leaves each zone the /27 that a load balancer needs. */
export const [WIDEST, NARROWEST] = [16, 24]

const PRIVATE_RANGES = ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '100.64.0.0/10']
const PART_PREFIXES = [20, 21, 22, 23, 24]

/** Given by its first address, as AWS will report it. Otherwise a rule would seem to be missing for ever. */
export const SourceRange = z
  .cidrv4({ error: 'expected a range such as 203.0.113.0/24' })
  .transform((range) => subnetOf(range, prefixOf(range)))

/** Clear of the account's other VPCs if it can be, so that they can be peered. */
export function rangeForVpc(others: string[]): string {
  return roomFor([WIDEST], ['10.0.0.0/8'], others) ?? '10.0.0.0/16'
}

export type Room = { vpc: string; blocks: string[]; taken: string[] }

/** The range of our part of an existing VPC. */
export function rangeWithin({ vpc, blocks, taken }: Room, wanted: string | undefined): string {
  if (wanted === undefined) {
    const free = roomFor(PART_PREFIXES, blocks, taken)
    if (free) return free
    throw new PluginError('invalid', `${vpc} has no /${NARROWEST} free of subnets. Add a range to it.`)
  }
  if (!blocks.some((block) => contains(block, wanted))) {
    throw new PluginError('invalid', `${wanted} is not a part of ${vpc}, which has ${blocks.join(', ')}.`)
  }
  const clash = taken.find((range) => overlaps(range, wanted))
  if (clash) throw new PluginError('invalid', `${wanted} overlaps ${clash}, which is in use in ${vpc}. Choose another.`)
  return wanted
}

/** Each zone has an eighth, so that zones can be added later. */
export function rangeForSubnet(cidr: string, taken: string[]): string {
  const free = divide(cidr, prefixOf(cidr) + Math.log2(MAX_ZONES)).find((range) => !taken.includes(range))
  if (!free) throw new PluginError('invalid', `A network has at most ${MAX_ZONES} zones.`)
  return free
}

/**
 * What the firewall lets pass for a route. A security group holds only 60 rules, so one rule covers the routes of a
 * whole /16, unless that would let in public addresses or the VPC's other subnets.
 */
export function rangeToAdmit(route: string, vpcBlocks: string[]): string {
  for (let prefix = WIDEST; prefix < prefixOf(route); prefix++) {
    const block = subnetOf(route, prefix)
    const isPrivate = PRIVATE_RANGES.some((range) => contains(range, block))
    if (isPrivate && !vpcBlocks.some((other) => overlaps(other, block))) return block
  }
  return route
}
