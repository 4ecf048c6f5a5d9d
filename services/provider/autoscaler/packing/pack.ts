import { groupBy, sumOf } from '../../runtime/collections.ts'
import { bulkOf } from '../snapshot.ts'
import type { Berth, Crowd, Layout } from './layout.ts'
import type { Market } from './market.ts'
import { followersAmong, settle } from './party.ts'
import { Shelf } from './shelf.ts'
import { type Bought, Shopper } from './shopper.ts'

/**
 * Seats the crowds on the berths that are open, and on the cheapest new machines that it can find for the rest. Those
 * join `open`. Pools are used by weight, the highest first.
 */
export function pack(layout: Layout, market: Market, crowds: Crowd[], open: Berth[]): Bought[] {
  const bought: Bought[] = []
  const waiting = (): number => sumOf(crowds, ({ left }) => left)
  // Pods that are placed can make a place for others, which seek them or had to wait for their zone to catch up.
  for (let before = Number.NaN; waiting() > 0 && waiting() !== before; ) {
    before = waiting()
    const onSale = market.onSale()
    const turns = inTurn(layout, crowds, new Shelf(layout, onSale))
    const followers = followersAmong(turns)
    for (const crowd of turns) settle(layout, crowd, open, followers.get(crowd))
    const tiers = groupBy(onSale, ({ pool }) => market.weightOf(pool))
    for (const [, templates] of [...tiers].sort(([a], [b]) => b - a)) {
      bought.push(...new Shopper({ layout, market, templates, crowds: turns, followers, open }).buyAll())
    }
  }
  return bought
}

/**
 * Tells the layout what is on sale, and returns the crowds that wait in the order in which they choose: by priority,
 * those with rules before the carefree, those with few choices before those with many, and the large before the small.
 */
function inTurn(layout: Layout, crowds: Crowd[], shelf: Shelf): Crowd[] {
  const waiting = crowds.filter(({ left }) => left > 0)
  const reach = new Map(waiting.filter(({ rules }) => rules).map((crowd) => [crowd, shelf.suiting(crowd)]))
  if (waiting.some(({ rules }) => rules?.spreads.length)) layout.foresee(shelf.suitingAny(waiting))
  layout.promise((crowd) => reach.get(crowd) ?? [])

  const choices = (crowd: Crowd): number => reach.get(crowd)?.length ?? Number.MAX_SAFE_INTEGER
  return waiting.sort(
    (a, b) =>
      b.group.shape.priority - a.group.shape.priority ||
      choices(a) - choices(b) ||
      bulkOf(b.group.shape.requests) - bulkOf(a.group.shape.requests) ||
      (a.group.id < b.group.id ? -1 : 1),
  )
}
