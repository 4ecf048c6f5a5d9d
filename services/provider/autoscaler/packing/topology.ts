import type { Labels } from '../../model/selectors.ts'
import type { Badge, PodTerm, Shape, Spread } from '../../model/shape.ts'
import { HOSTNAME_LABEL } from '../../names.ts'
import { remember } from '../../runtime/collections.ts'
import { type Host, isSelected, type Resident, untoleratedTaint } from '../host.ts'
import type { Rules } from './rules.ts'
import { SpreadRule } from './spread.ts'
import { type Site, Tally } from './tally.ts'
import { TermIndex } from './term-index.ts'

/** The hosts that a spread is over, and their domains. */
type Scope = { key: string; covers: (host: Host) => boolean; domains: Set<string> }

const termId = ({ topologyKey, selector, namespaces, namespaceSelector }: PodTerm): string =>
  JSON.stringify([topologyKey, selector, namespaces, namespaceSelector])

/** Counts pods by domain, for just those rules that bear on the pods to be placed. */
export class Topology {
  /** Of the pods that some terms select. */
  readonly #tallies = new Map<string, Tally>()
  readonly #talliesFor: TermIndex<Tally>
  /** Of the pods that have an anti-affinity term, which binds the pods that it selects too. */
  readonly #repellers = new Map<string, Tally>()
  readonly #scopes = new Map<string, Scope>()
  readonly #spreads = new Map<string, SpreadRule>()
  readonly #rules = new Map<Resident, Rules>()
  readonly #fedByBadge = new Map<Badge, Tally[]>()
  readonly #fedByShape = new Map<Shape, Tally[]>()

  constructor(moving: readonly Resident[], hosts: readonly Host[], namespaces: ReadonlyMap<string, Labels>) {
    this.#talliesFor = new TermIndex(namespaces)
    const shapes = new Set(moving.map(({ shape }) => shape))
    for (const { residents } of hosts)
      for (const { shape } of residents) if (shape.repulsions.length > 0) shapes.add(shape)
    const repulsions = new TermIndex<PodTerm>(namespaces)
    const distinct = new Map([...shapes].flatMap((shape) => shape.repulsions).map((term) => [termId(term), term]))
    for (const term of distinct.values()) repulsions.add([term], term)
    for (const group of moving) this.#rules.set(group, this.#compile(group, repulsions))
    for (const [group, rules] of this.#rules) rules.feeds = this.#fedBy(group)
  }

  /** Undefined for pods that are nothing to any other. */
  rulesOf(group: Resident): Rules | undefined {
    const rules = this.#rules.get(group)
    return rules && Object.values(rules).some((list) => list.length > 0) ? rules : undefined
  }

  /** Has the hosts' domains count for topology spread. */
  foresee(hosts: Iterable<Host>): void {
    const wide = [...this.#scopes.values()].filter(({ key }) => key !== HOSTNAME_LABEL)
    for (const host of hosts) {
      for (const { key, covers, domains } of wide) {
        const domain = host.labels[key]
        if (domain !== undefined && !domains.has(domain) && covers(host)) domains.add(domain)
      }
    }
  }

  /** Counts a site's own pods in, or with -1, out. */
  countResidents(site: Site, sign: 1 | -1): void {
    if (this.#tallies.size + this.#repellers.size === 0) return
    for (const resident of site.host.residents) {
      for (const tally of this.#fedBy(resident)) if (tally.countsEnding || !resident.deletedAt) tally.add(site, sign)
    }
  }

  #compile({ shape, badge }: Resident, repulsions: TermIndex<PodTerm>): Rules {
    const repellers = repulsions
      .matching(badge)
      .map((term) => remember(this.#repellers, termId(term), () => new Tally(term.topologyKey)))
    return {
      feeds: [],
      shuns: [...shape.repulsions.map((term) => this.#tally([term], term.topologyKey)), ...repellers],
      // The scheduler looks for one pod that matches every term.
      seeks: shape.attractions.map(({ topologyKey }) => this.#tally(shape.attractions, topologyKey)),
      spreads: shape.spreads.map((spread) => this.#spread(spread, shape)),
    }
  }

  #tally(terms: PodTerm[], key: string, scope?: [id: string, Scope]): Tally {
    const id = [key, scope?.[0], ...terms.map(termId)].join()
    return remember(this.#tallies, id, () => {
      const tally = new Tally(key, scope?.[1].covers)
      this.#talliesFor.add(terms, tally)
      return tally
    })
  }

  #spread(spread: Spread, { placement, spreads }: Shape): SpreadRule {
    const { topologyKey: key, heedsAffinity, heedsTaints } = spread
    const keys = spreads.map(({ topologyKey }) => topologyKey)
    const selection = heedsAffinity && [placement.nodeSelector, placement.nodeAffinity]
    const id = JSON.stringify([key, keys, selection, heedsTaints && placement.tolerations])
    const covers = (host: Host): boolean =>
      keys.every((other) => other in host.labels) &&
      (!heedsAffinity || isSelected(placement, host)) &&
      (!heedsTaints || !untoleratedTaint(placement, host))
    const scope = remember(this.#scopes, id, () => ({ key, covers, domains: new Set<string>() }))
    const tally = this.#tally([spread], key, [id, scope])
    return remember(this.#spreads, id + JSON.stringify(spread), () => new SpreadRule(spread, tally, scope.domains))
  }

  #fedBy({ badge, shape }: Resident): Tally[] {
    const selected = remember(this.#fedByBadge, badge, () => this.#talliesFor.matching(badge))
    if (shape.repulsions.length === 0) return selected
    const held = remember(this.#fedByShape, shape, () =>
      shape.repulsions.flatMap((term) => this.#repellers.get(termId(term)) ?? []),
    )
    return [...selected, ...held]
  }
}
