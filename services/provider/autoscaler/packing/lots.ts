import { groupBy } from '../../runtime/collections.ts'
import { bulkOf, type Template } from '../snapshot.ts'
import type { Layout } from './layout.ts'
import { type Priced, shadowPrices } from './prices.ts'
import { dot, lesserOf, type Vector } from './vector.ts'

/** One kind of machine at one price, in all the zones that have it. Lots of one `build` have like proportions. */
export type Lot = Priced & { templates: Template[]; build: number }

/** A lot, and the most that a load on it could be worth. */
export type Hope = { lot: Lot; worth: number }

/** What is wanted: in all, and the part of that which one host could take if it were large enough. */
export type Demand = { total: Vector; onOneHost: Vector }

/** An appraisal holds until the demand has shrunk to this share. */
const STALE_AT = 0.8

export function lotsOf(layout: Layout, templates: Template[]): Lot[] {
  const alike = groupBy(templates, ({ pool, offering, host }) =>
    [pool, offering.type, offering.pricePerHour, layout.berthOf(host).free].join(),
  )
  return [...alike.values()].map((zones) => {
    const [{ host, offering }] = zones as [Template]
    const { cpuMillis, memoryBytes } = offering.allocatable
    // The small charges make a free machine's size count, and have few machines chosen over many at the same price.
    const price = offering.pricePerHour + (bulkOf(host.allocatable) + 0.1) * 1e-7
    return {
      templates: zones,
      free: layout.berthOf(host).free,
      price,
      build: Math.round(Math.log2(memoryBytes / cpuMillis)),
    }
  })
}

/** What resources are worth for a demand, and which lots promise most. */
export class Appraisal {
  readonly prices: Vector
  readonly builds: number
  /** The best of each build, then the second best, and so on: sizes of one build tend to disappoint together. */
  readonly byYield: Hope[]
  readonly byWorth: Hope[]
  readonly #demand: Demand

  constructor(resources: string[], lots: Lot[], demand: Demand) {
    this.prices = shadowPrices(resources, demand.total, lots)
    this.#demand = demand
    const hopes = lots
      .map((lot) => ({ lot, worth: dot(this.prices, lesserOf(lot.free, demand.onOneHost)) }))
      .sort((a, b) => b.worth / b.lot.price - a.worth / a.lot.price)
    const builds = [...groupBy(hopes, ({ lot }) => lot.build).values()]
    const longest = Math.max(...builds.map(({ length }) => length))
    this.builds = builds.length
    this.byYield = Array.from({ length: longest }, (_, rank) => builds.flatMap((build) => build[rank] ?? [])).flat()
    this.byWorth = hopes.toSorted((a, b) => b.worth - a.worth)
  }

  holdsFor(demand: Demand): boolean {
    const parts = ['total', 'onOneHost'] as const
    return parts.every((part) => dot(this.prices, demand[part]) >= dot(this.prices, this.#demand[part]) * STALE_AT)
  }
}
