import type { Shape } from '../../model/shape.ts'
import type { SpreadRule } from './spread.ts'
import type { Site, Tally } from './tally.ts'

/** How the pods of a group stand to other pods. */
export type Rules = {
  /** The tallies that count them. */
  feeds: Tally[]
  /** Anti-affinity, theirs and others': these must be zero. */
  shuns: Tally[]
  /** Affinity: these must not. */
  seeks: Tally[]
  spreads: SpreadRule[]
}

/** How many of `most` pods a rule lets onto a site. */
type Check = (rules: Rules, site: Site, most: number) => number

const antiAffinity: Check = ({ shuns, feeds }, site, most) => {
  let allowed = most
  for (const tally of shuns) {
    if (tally.at(site) > 0) return 0
    if (feeds.includes(tally) && tally.domainOf(site) !== undefined) allowed = Math.min(allowed, 1)
  }
  return allowed
}

const affinity: Check = ({ seeks, feeds }, site, most) => {
  if (seeks.every((tally) => tally.at(site) > 0)) return most
  // Pods that seek each other have to start somewhere.
  const isFirst = seeks.every((tally) => tally.isEmpty && feeds.includes(tally) && tally.domainOf(site) !== undefined)
  return isFirst ? most : 0
}

const spread: Check = ({ spreads, feeds }, site, most) => {
  let allowed = most
  for (const rule of spreads) {
    if (feeds.includes(rule.tally)) allowed = rule.allowance(site, allowed)
    else if (!rule.permits(site)) return 0
  }
  return allowed
}

const CHECKS = Object.entries({
  'pod anti-affinity': antiAffinity,
  'pod affinity': affinity,
  'topology spread': spread,
})

export function allowance(rules: Rules, site: Site, most: number): number {
  return spread(rules, site, affinity(rules, site, antiAffinity(rules, site, most)))
}

/** The name of a rule that keeps the pods off a site. */
export function obstacle(rules: Rules, site: Site): string | undefined {
  return CHECKS.find(([, check]) => check(rules, site, 1) === 0)?.[0]
}

export function mostPerHost({ hostPorts }: Shape, rules: Rules | undefined): number {
  if (hostPorts.length > 0 || rules?.shuns.some((tally) => rules.feeds.includes(tally))) return 1
  let most = Number.POSITIVE_INFINITY
  for (const rule of rules?.spreads ?? []) most = Math.min(most, rule.mostOnNewHost)
  return most
}

/** Whether one of the pods keeps others out of more than its own host. */
export function closesZones(rules: Rules | undefined): boolean {
  return rules?.shuns.some(({ isPerHost }) => !isPerHost) ?? false
}
