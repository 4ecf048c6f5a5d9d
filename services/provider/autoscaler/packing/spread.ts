import type { Spread } from '../../model/shape.ts'
import { sumOf } from '../../runtime/collections.ts'
import type { Site, Tally } from './tally.ts'

/** Pods that a rule counts and binds, and the domains in which machines can be bought for them. */
export type Supply = { crowd: { readonly left: number }; reach: ReadonlySet<string | undefined> }

/**
 * A topology spread constraint.
 *
 * The scheduler deals pods out one at a time, so with a skew of 1 no zone is ever ahead by more than a pod. Packed in
 * that order, each machine would be sized for one pod. So a domain may run ahead here, as long as enough pods are left
 * to bring the others up behind it: the scheduler can then reach the same end in its own order.
 */
export class SpreadRule {
  readonly tally: Tally
  /** Every domain that has a node, or is about to. Unused for a spread over hosts. */
  readonly #domains: ReadonlySet<string>
  readonly #maxSkew: number
  readonly #minDomains: number
  supplies: Supply[] = []
  /** The count that every domain has to reach, for what has been planned to hold. */
  owed = 0
  /**
   * Over hosts: the count that new machines can be brought up to before the skew binds. It is zero unless these pods
   * are all that machines are bought for, since any other machine would be a domain with none of them.
   */
  hostFloor = 0

  constructor({ maxSkew, minDomains }: Spread, tally: Tally, domains: ReadonlySet<string>) {
    this.tally = tally
    this.#domains = domains
    this.#maxSkew = maxSkew
    this.#minDomains = minDomains
  }

  get mostOnNewHost(): number {
    if (!this.tally.isPerHost) return Number.POSITIVE_INFINITY
    return (this.#minDomains > 1 ? 0 : this.hostFloor) + this.#maxSkew
  }

  /** Whether a pod that the rule binds, but does not count, may go there. */
  permits(site: Site): boolean {
    return this.tally.domainOf(site) !== undefined && this.tally.at(site) <= this.#floor() + this.#maxSkew
  }

  /** How many of `most` pods that the rule counts may go there. */
  allowance(site: Site, most: number): number {
    const domain = this.tally.domainOf(site)
    if (domain === undefined) return 0
    const count = this.tally.in(domain)
    const ceiling = this.tally.isPerHost && site.isPlanned ? this.mostOnNewHost : this.#maxSkew
    if (this.#isFloorZero()) return Math.max(0, Math.min(most, ceiling - count))
    let [low, high] = [Math.max(0, Math.min(most, this.owed - count)), most]
    while (low < high) {
      const middle = Math.ceil((low + high) / 2)
      if (this.#canFollow(domain, middle)) low = middle
      else high = middle - 1
    }
    return low
  }

  /** To be called once pods that it binds have been added to the tally. */
  noteSeated(site: Site): void {
    this.owed = Math.max(this.owed, this.tally.at(site) - this.#maxSkew)
  }

  /** A new node and a draining one are domains with none of the pods, so over hosts today's floor is not relied on. */
  #isFloorZero(): boolean {
    return this.tally.isPerHost || this.#domains.size < this.#minDomains
  }

  #floor(): number {
    return this.#isFloorZero() ? 0 : Math.min(...[...this.#domains].map((domain) => this.tally.in(domain)))
  }

  /** Whether the other domains can keep up when `leader` gets so many pods. */
  #canFollow(leader: string, pods: number): boolean {
    const level = Math.max(this.owed, this.tally.in(leader) + pods - this.#maxSkew)
    let lacking = 0
    for (const domain of this.#domains) {
      const lack = domain === leader ? 0 : level - this.tally.in(domain)
      if (lack <= 0) continue
      if (lack > sumOf(this.supplies, ({ crowd, reach }) => (reach.has(domain) ? crowd.left : 0))) return false
      lacking += lack
    }
    return lacking === 0 || lacking + pods <= sumOf(this.supplies, ({ crowd }) => crowd.left)
  }
}
