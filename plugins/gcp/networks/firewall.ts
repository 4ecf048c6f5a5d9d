import { ANYWHERE, prefixOf, subnetOf } from '../../kit/ranges.ts'
import type { Opening } from '../../sdk/index.ts'
import type { Firewall } from '../account.ts'
import type { Place } from './place.ts'

/** The priority that a rule has by default, so users' own rules still count. */
const PRIORITY = 1000
const ALL_TRAFFIC = [{ IPProtocol: 'all', ports: [] }]

type Allowance = {
  from: string[]
  /** Left out, any address of the network's machines. */
  to?: string
  /** Left out, all traffic. */
  ports?: { protocol?: string; port: number }[]
}

/** It names the fields that must be empty too, so that one which someone has filled shows as a difference. */
export function allow({ vpc, tag }: Place, { from, to, ports }: Allowance): Firewall {
  return {
    network: vpc,
    direction: 'INGRESS',
    priority: PRIORITY,
    disabled: false,
    targetTags: [tag],
    sourceTags: [],
    sourceRanges: [...new Set(from)],
    destinationRanges: to ? [`${to}/32`] : [],
    allowed:
      ports?.map(({ protocol = 'TCP', port }) => ({ IPProtocol: protocol.toLowerCase(), ports: [`${port}`] })) ??
      ALL_TRAFFIC,
  }
}

/** A network's own rules, by name. */
export function networkRules(place: Place, openings: Opening[], isShared: boolean): Map<string, Firewall> {
  const rules = new Map([[`${place.tag}-machines`, allow(place, { from: [place.cidr] })]])
  // Google takes a rule with no ranges for one that lets anyone in.
  for (const { protocol = 'TCP', port, ranges } of openings.filter(({ ranges }) => ranges.length > 0)) {
    const name = `${place.tag}-${protocol.toLowerCase()}-${port}`
    const from = [...(rules.get(name)?.sourceRanges ?? []), ...ranges]
    rules.set(name, allow(place, { from, ports: [{ protocol, port }] }))
  }
  // An existing network may be open to all: a project's default one is, for SSH.
  if (isShared) {
    const { allowed: denied, ...rest } = allow(place, { from: [ANYWHERE] })
    rules.set(`${place.tag}-closed`, { ...rest, denied, priority: PRIORITY + 1 })
  }
  return rules
}

/**
 * The rule that lets a route's pods in. One for each route would use up a project's quota, and one that lists them all
 * would lose edits, as a rule has no fingerprint. So there is one for each /16, which stays as long as the network.
 */
export function podRule(place: Place, cidr: string): { name: string; rule: Firewall } {
  const block = prefixOf(cidr) <= 16 ? cidr : subnetOf(cidr, 16)
  return { name: `${podPrefix(place)}${block.replace(/[./]/g, '-')}`, rule: allow(place, { from: [block] }) }
}

export function podPrefix({ tag }: Place): string {
  return `${tag}-pods-`
}
