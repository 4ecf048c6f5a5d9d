import { groupBy, sumOf } from '../../runtime/collections.ts'
import type { Template } from '../snapshot.ts'
import { fill } from './fill.ts'
import type { Berth, Crowd, Layout, Seating } from './layout.ts'
import { Appraisal, type Demand, type Hope, type Lot, lotsOf } from './lots.ts'
import type { Market } from './market.ts'
import { partyOf, seatAll, seatParties, settle } from './party.ts'
import { closesZones, mostPerHost } from './rules.ts'
import { Shelf } from './shelf.ts'
import { addTo, dot, fitsIn, timesIn, type Vector } from './vector.ts'

export type Bought = { template: Template; berth: Berth }

type Errand = {
  layout: Layout
  market: Market
  templates: Template[]
  /** In the order in which they choose. */
  crowds: Crowd[]
  followers: Map<Crowd, Crowd[]>
  /** The berths that take pods. What is bought joins them. */
  open: Berth[]
}

/** A crowd that needs a machine. `due` is the worth that the machine should take at the least. */
type Turn = { seed: Crowd; demand: Demand; prices: Vector; fillers: Crowd[]; due: number; builds: number }

type Load = Hope & { guests: Seating[] }

/** A lot is loaded on trial only if it could beat the best so far by more than this. */
const GOOD_ENOUGH = 1.025
/** Each choice may try every build, and more lots when few pods are left to pay for that. */
const TRIALS_TIMES_PODS = 4000
/** With more kinds of pod than this, each machine is filled from a sample. */
const MOST_FILLERS = 64
/** And with more than this, the demand is estimated from one. */
const MOST_COUNTED = 512

/**
 * Buys machines one at a time. The crowd whose turn it is needs a place, so the most promising lots are each loaded on
 * trial with one of its pods and whatever else fits. The load that is worth most for its price is bought, and bought
 * again for as long as the same pods are left.
 */
export class Shopper {
  readonly #errand: Errand
  readonly #lots: Lot[]
  readonly #pools: Map<string, Template[]>
  readonly #bought: Bought[] = []
  /** Those that are left, and that something on sale suits. */
  #crowds: Crowd[]
  #appraisal: Appraisal | undefined
  #favourite: Lot | undefined

  constructor(errand: Errand) {
    const { layout, templates, crowds } = errand
    this.#errand = errand
    this.#lots = lotsOf(layout, templates)
    this.#pools = groupBy(templates, ({ pool }) => pool)
    const shelf = new Shelf(layout, templates)
    this.#crowds = crowds.filter((crowd) => crowd.left > 0 && shelf.suits(crowd))
  }

  buyAll(): Bought[] {
    const { layout, open, followers } = this.#errand
    for (const seed of this.#crowds) {
      while (settle(layout, seed, open, followers.get(seed)) > 0) {
        const load = this.#choose(seed)
        if (!load || !this.#buy(load, seed)) break
        while (this.#buy(load, seed));
      }
    }
    return this.#bought
  }

  #choose(seed: Crowd): Load | undefined {
    const { layout, followers } = this.#errand
    this.#crowds = this.#crowds.filter(({ left }) => left > 0)
    const demand = {
      total: this.#demandOf(({ left }) => left),
      onOneHost: this.#demandOf((crowd) => Math.min(crowd.left, mostPerHost(crowd.group.shape, crowd.rules))),
    }
    if (!this.#appraisal?.holdsFor(demand)) this.#appraisal = new Appraisal(layout.resources, this.#lots, demand)
    const { prices, builds, byYield, byWorth } = this.#appraisal

    const party = layout.nothing()
    for (const { crowd, count } of partyOf(seed, followers.get(seed))) addTo(party, crowd.need, count)
    const due = Math.max(dot(prices, party), this.#shareOf(seed, prices)) * (1 - 1e-9)
    const turn = { seed, demand, prices, due, builds, fillers: this.#fillersWith(seed) }
    // The last choice is often good enough again, which spares the other trials.
    const hopes = [
      ...byYield.filter(({ lot }) => lot === this.#favourite),
      ...byYield.filter(({ lot }) => lot !== this.#favourite),
    ]
    const best = this.#bestAmong(hopes, turn, ({ lot, worth }) => worth >= due && fitsIn(party, lot.free))
    this.#favourite = best?.lot
    // When no machine takes its due, the one that takes most leaves the fewest pods behind.
    return best && best.worth >= due ? best : this.#bestAmong(byWorth, turn, () => true, best)
  }

  #bestAmong(hopes: Hope[], turn: Turn, qualifies: (hope: Hope) => boolean, known?: Load): Load | undefined {
    const isBetter = (one: Hope, other: Hope, margin: number): boolean => {
      const lead = Math.min(one.worth, turn.due) - Math.min(other.worth, turn.due)
      return Math.abs(lead) > turn.due * 1e-6
        ? lead > 0
        : one.worth / one.lot.price > (other.worth / other.lot.price) * margin
    }
    const podsLeft = turn.demand.total[this.#errand.layout.resources.indexOf('pods')] ?? 1
    const margin = podsLeft < MOST_FILLERS ? 1 : GOOD_ENOUGH
    let best = known
    let trials = 1 + turn.builds + TRIALS_TIMES_PODS / podsLeft
    for (const hope of hopes) {
      const load = qualifies(hope) && (!best || isBetter(hope, best, margin)) && this.#trial(hope.lot, turn)
      if (!load) continue
      if (!best || isBetter(load, best, 1)) best = load
      if (--trials <= 0) break
    }
    return best
  }

  /** Undefined when the lot has no place for the seed. */
  #trial(lot: Lot, { seed, fillers, demand, prices }: Turn): Load | undefined {
    const { layout, followers } = this.#errand
    const following = followers.get(seed)
    const guests: Seating[] = []
    // Or this machine, once full, would hold the other hosts of the spread back.
    if (seed.rules?.spreads.some(({ tally, owed }) => tally.isPerHost && timesIn(seed.need, lot.free) < owed))
      return undefined
    for (const { host } of this.#zonesFor(lot, seed)) {
      layout.attempt(() => {
        const berth = layout.open(host)
        if (layout.room(seed, berth) === 0) return false
        if (following) seatParties(layout, berth, seed, following)
        if (berth.guests.length === 0) seatAll(layout, berth, partyOf(seed, following))
        fill(layout, berth, fillers, demand.total)
        guests.push(...berth.guests)
        return false
      })
      if (guests.length > 0)
        return { lot, guests, worth: sumOf(guests, ({ crowd, count }) => dot(prices, crowd.need) * count) }
    }
    return undefined
  }

  #buy({ lot, guests }: Load, seed: Crowd): boolean {
    const { layout, market, open } = this.#errand
    if (guests.some(({ crowd, count }) => crowd.left < count)) return false
    return this.#zonesFor(lot, seed).some((template) =>
      layout.attempt(() => {
        const berth = layout.open(template.host)
        if (!seatAll(layout, berth, guests)) return false
        market.take(template)
        open.push(berth)
        this.#bought.push({ template, berth })
        return true
      }),
    )
  }

  /** The lot's templates that suit the seed: first where it has fewest pods, so that a limit cuts its zones evenly. */
  #zonesFor({ templates }: Lot, seed: Crowd): Template[] {
    const { layout, market } = this.#errand
    const lead = ({ host }: Template): number =>
      sumOf(seed.rules?.spreads ?? [], ({ tally }) => tally.at(layout.berthOf(host)))
    return templates
      .filter((template) => layout.suits(seed, layout.berthOf(template.host)) && market.sells(template))
      .sort((a, b) => lead(a) - lead(b) || market.heldBeside(a) - market.heldBeside(b))
  }

  /** A pod that would close a whole zone to others, or that others follow, waits for its own turn. */
  #fillersWith(seed: Crowd): Crowd[] {
    const stride = Math.ceil(this.#crowds.length / MOST_FILLERS)
    const offset = this.#bought.length % stride
    const isFiller = (crowd: Crowd): boolean =>
      !this.#errand.followers.has(crowd) && (crowd === seed || !closesZones(crowd.rules))
    const sample = new Set([seed])
    for (let at = offset; at < this.#crowds.length; at += stride) sample.add(this.#crowds[at] as Crowd)
    return [...sample].filter(isFiller)
  }

  /** The worth that each machine has to take, if the seed's pools are not to run out of machines before its like do. */
  #shareOf(seed: Crowd, prices: Vector): number {
    const { layout, market } = this.#errand
    const suits = ({ host }: Template): boolean => layout.suits(seed, layout.berthOf(host))
    const machines = sumOf(this.#pools, ([pool, templates]) => (templates.some(suits) ? market.roomIn(pool) : 0))
    const { placement } = seed.group.shape
    const alike = this.#demandOf(({ group, left }) => (group.shape.placement.id === placement.id ? left : 0))
    return dot(prices, alike) / Math.max(1, machines)
  }

  #demandOf(countOf: (crowd: Crowd) => number): Vector {
    const total = this.#errand.layout.nothing()
    const stride = Math.ceil(this.#crowds.length / MOST_COUNTED)
    for (let at = 0; at < this.#crowds.length; at += stride) {
      const crowd = this.#crowds[at] as Crowd
      addTo(total, crowd.need, countOf(crowd) * stride)
    }
    return total
  }
}
