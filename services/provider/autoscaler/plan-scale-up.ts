import { keyOf } from '../kube/objects.ts'
import type { Pod } from '../model/workloads.ts'
import { groupBy, sumOf } from '../runtime/collections.ts'
import type { Purchase } from './buyer.ts'
import { explainer } from './explain.ts'
import { kinInId, kinOf } from './groups.ts'
import { type Berth, type Crowd, Layout } from './packing/layout.ts'
import { Market } from './packing/market.ts'
import { pack } from './packing/pack.ts'
import type { Bought } from './packing/shopper.ts'
import { bulkOf, type Group, hostsOf, type PoolState, type Snapshot, type Unhelped } from './snapshot.ts'

export type PlannedPurchase = Purchase & { need: 'pods' | 'spare' | 'min'; pods: Pod[] }

export type ScaleUpPlan = {
  purchases: PlannedPurchase[]
  /** The pods that are meant for each node, or each machine on its way, by its name. */
  seating: Map<string, Pod[]>
  unhelped: Unhelped[]
  /** A pool's spare room is not to be had just now. */
  lacksSpare: boolean
}

/**
 * Decides what to buy. Pods go first to the machines that were bought for them, so that planning again after buying
 * finds nothing more to buy. The rest go where there is room, and then onto new machines.
 */
export function planScaleUp(snapshot: Snapshot): ScaleUpPlan {
  const layout = layoutOf(snapshot, [...snapshot.pending, ...snapshot.spare])
  const crowds = layout.crowds.slice(0, snapshot.pending.length)
  const spare = layout.crowds.slice(snapshot.pending.length)
  const market = new Market(snapshot)
  const existing = layout.crowds.length > 0 ? takeReservedSeats(snapshot, layout, crowds) : []
  const open = [...existing]
  const forPods = pack(layout, market, crowds, open)
  const explain = explainer(snapshot, layout, market)
  const reasons = new Map(crowds.filter(({ left }) => left > 0).map((crowd) => [crowd, explain(crowd)]))
  const forSpare = pack(layout, market, spare, open)

  const unseated = new Map(crowds.map((crowd) => [crowd, [...crowd.group.pods]]))
  const podsOn = ({ guests }: Berth): Pod[] =>
    guests.flatMap(({ crowd, count }) => unseated.get(crowd)?.splice(0, count) ?? [])
  const seating = new Map(
    existing.filter(({ guests }) => guests.length > 0).map((berth) => [berth.name, podsOn(berth)]),
  )
  const purchases = [
    ...forPods.map((bought) => purchaseFor(podsOn(bought.berth), bought)),
    ...forSpare.map(purchaseOfSpare),
  ]
  for (const pool of snapshot.pools) purchases.push(...upToMin(pool, purchases, market))
  const unhelped = [...reasons].map(([crowd, reason]) => ({ pods: unseated.get(crowd) ?? [], reason }))
  return {
    purchases,
    seating,
    unhelped: [...snapshot.stuck, ...unhelped],
    lacksSpare: spare.some(({ left }) => left > 0),
  }
}

export function layoutOf(snapshot: Snapshot, groups: Group[]): Layout {
  const templates = snapshot.templates.map(({ host }) => host)
  return new Layout({ groups, hosts: hostsOf(snapshot), templates, namespaces: snapshot.namespaces })
}

/** Returns the berths that take pods. Rules about other pods held when the seats were planned, as a whole. */
export function takeReservedSeats({ serving, coming }: Snapshot, layout: Layout, crowds: Crowd[]): Berth[] {
  const byId = new Map(crowds.map((crowd) => [crowd.group.id, crowd]))
  const byKin = groupBy(crowds, ({ group }) => kinOf(group))
  const places = [...serving, ...coming]
  const reserved = places
    .filter(({ host }) => !host.tried)
    .flatMap(({ host, seats }) =>
      Object.entries(seats).map(([id, count]) => ({ berth: layout.berthOf(host), id, count })),
    )
  for (const { berth, id, count } of reserved) {
    const crowd = byId.get(id)
    if (crowd) layout.seat(crowd, berth, Math.min(count, layout.space(crowd, berth)))
  }
  // A new rule anywhere in the cluster can make other labels telling, and so give the same pods another id.
  for (const { berth, id, count } of reserved.filter(({ id }) => !byId.has(id))) {
    let left = count
    for (const crowd of byKin.get(kinInId(id)) ?? []) {
      const taken = Math.min(left, crowd.rules?.spreads.length ? layout.space(crowd, berth) : layout.room(crowd, berth))
      layout.seat(crowd, berth, taken)
      left -= taken
    }
  }
  return places.map(({ host }) => layout.berthOf(host))
}

function purchaseFor(pods: Pod[], { template, berth }: Bought): PlannedPurchase {
  const [first] = pods.slice(0, 1).map(keyOf)
  const reason = `for pod ${first}${pods.length > 1 ? ` and ${pods.length - 1} more` : ''}`
  const replaces = [...new Set(pods.flatMap(({ nodeName }) => nodeName ?? []))]
  return { template, need: 'pods', pods, reason, seats: seatsOn(berth), replaces }
}

function purchaseOfSpare({ template }: Bought): PlannedPurchase {
  return { template, need: 'spare', pods: [], reason: `to keep the spare room of pool ${template.pool}` }
}

function seatsOn({ guests }: Berth): Record<string, number> {
  const byGroup = groupBy(
    guests.filter(({ crowd }) => crowd.group.pods.length > 0),
    ({ crowd }) => crowd.group.id,
  )
  return Object.fromEntries([...byGroup].map(([id, seatings]) => [id, sumOf(seatings, ({ count }) => count)]))
}

function* upToMin({ name, min, staying }: PoolState, purchases: Purchase[], market: Market): Iterable<PlannedPurchase> {
  for (let held = staying + purchases.filter(({ template }) => template.pool === name).length; held < min; held++) {
    const [template] = market
      .onSale()
      .filter(({ pool }) => pool === name)
      .sort(
        (a, b) =>
          a.offering.pricePerHour - b.offering.pricePerHour ||
          bulkOf(a.host.allocatable) - bulkOf(b.host.allocatable) ||
          market.heldBeside(a) - market.heldBeside(b),
      )
    if (!template) return
    market.take(template)
    yield { template, need: 'min', pods: [], reason: `to keep pool ${name} at its min` }
  }
}
