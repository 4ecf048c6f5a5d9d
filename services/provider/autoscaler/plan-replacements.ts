import { groupBy, sumOf } from '../runtime/collections.ts'
import type { Evacuation } from './evacuation.ts'
import type { Berth } from './packing/layout.ts'
import { Market } from './packing/market.ts'
import { addTo, fitsIn } from './packing/vector.ts'
import type { ServingNode, Snapshot, Template } from './snapshot.ts'
import { ZONE_LABEL } from '../names.ts'

type Replacement = { nodes: ServingNode[]; template: Template }

type Offer = { template: Template; blank: Berth }

const MOST_REPLACED = 8
/** Moving pods has a price too. */
const LEAST_SAVING = 0.1
/** Of the machines that are large enough, how many are tried against the pods' other rules. */
const MOST_TRIALS = 6

const priceOf = (nodes: ServingNode[]): number => sumOf(nodes, ({ pricePerHour }) => pricePerHour)

/** Finds nodes, one or several, whose pods would all fit on one machine that costs less. The emptiest come first. */
export function planReplacements(snapshot: Snapshot, evacuation: Evacuation, candidates: ServingNode[]): Replacement[] {
  const market = new Market(snapshot)
  const offers = market
    .onSale()
    .sort((a, b) => a.offering.pricePerHour - b.offering.pricePerHour || market.heldBeside(a) - market.heldBeside(b))
    .map((template) => ({ template, blank: evacuation.layout.berthOf(template.host) }))
  const replacements: Replacement[] = []
  const free = candidates.filter((node) => evacuation.isFree(node))
  // Nodes of one pool and zone are the likeliest to have pods that can share a machine. Then any may try.
  const neighbourhoods = [...groupBy(free, ({ pool, host }) => `${pool}/${host.labels[ZONE_LABEL]}`).values(), free]
  for (const neighbours of neighbourhoods) {
    const waiting = neighbours.filter((node) => evacuation.isFree(node))
    while (waiting.length > 0) {
      const options = optionsFor(waiting.slice(0, MOST_REPLACED), { offers, market, evacuation })
      const made = makeFirstPossible(options, evacuation, market)
      if (made) replacements.push(made)
      waiting.splice(0, made?.nodes.length ?? 1)
    }
  }
  return replacements
}

function makeFirstPossible(options: Replacement[], evacuation: Evacuation, market: Market): Replacement | undefined {
  for (const { nodes, template } of options) {
    if (!evacuation.remove(nodes, () => [evacuation.layout.open(template.host)], template.pool)) continue
    market.take(template)
    return { nodes, template }
  }
  return undefined
}

/** The cheaper machines that could stand in for the first of the nodes, the first two, and so on. The best saving first. */
function optionsFor(
  neighbours: ServingNode[],
  { offers, market, evacuation }: { offers: Offer[]; market: Market; evacuation: Evacuation },
): Replacement[] {
  const { layout } = evacuation
  const options: Replacement[] = []
  const need = layout.nothing()
  // What is too small for some of the nodes is too small for more of them.
  let first = 0
  for (const [at, node] of neighbours.entries()) {
    for (const { crowd, count } of evacuation.guestsOf([node])) addTo(need, crowd.need, count)
    while (first < offers.length && !fitsIn(need, (offers[first] as Offer).blank.free)) first++
    const nodes = neighbours.slice(0, at + 1)
    const limit = priceOf(nodes) * (1 - LEAST_SAVING)
    const weight = Math.max(...nodes.map(({ pool = '' }) => market.weightOf(pool)))
    for (let [next, found] = [first, 0]; next < offers.length && found < MOST_TRIALS; next++) {
      const { template, blank } = offers[next] as Offer
      if (template.offering.pricePerHour >= limit) break
      if (!fitsIn(need, blank.free) || !market.sells(template) || market.weightOf(template.pool) < weight) continue
      if (!evacuation.guestsOf(nodes).every(({ crowd }) => layout.suits(crowd, blank))) continue
      options.push({ nodes, template })
      found += 1
    }
  }
  const savingOf = ({ nodes, template }: Replacement): number => priceOf(nodes) - template.offering.pricePerHour
  return options.sort((a, b) => savingOf(b) - savingOf(a))
}
