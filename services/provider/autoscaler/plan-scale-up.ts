import type { Pod } from '../model/workloads.ts'
import { groupBy, sumOf } from '../runtime/collections.ts'
import { explainer } from './explain.ts'
import { kinInId, kinOf } from './groups.ts'
import { type Berth, type Crowd, Layout } from './packing/layout.ts'
import { Market } from './packing/market.ts'
import { pack } from './packing/pack.ts'
import { bulkOf, type Group, hostsOf, type PoolState, type Snapshot, type Template, type Unhelped } from './snapshot.ts'

/** A machine to buy. `seats` counts its `pods` by group. */
export type Purchase = {
  template: Template
  need: 'pods' | 'spare' | 'min'
  pods: Pod[]
  seats: Record<string, number>
}

export type ScaleUpPlan = {
  purchases: Purchase[]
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
  const [crowds, spare] = [
    layout.crowds.slice(0, snapshot.pending.length),
    layout.crowds.slice(snapshot.pending.length),
  ]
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
  const purchases: Purchase[] = [
    ...forPods.map(
      ({ template, berth }): Purchase => ({ template, need: 'pods', pods: podsOn(berth), seats: seatsOn(berth) }),
    ),
    ...forSpare.map(({ template }): Purchase => ({ template, need: 'spare', pods: [], seats: {} })),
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

function seatsOn({ guests }: Berth): Purchase['seats'] {
  const byGroup = groupBy(
    guests.filter(({ crowd }) => crowd.group.pods.length > 0),
    ({ crowd }) => crowd.group.id,
  )
  return Object.fromEntries([...byGroup].map(([id, seatings]) => [id, sumOf(seatings, ({ count }) => count)]))
}

function* upToMin({ name, min, staying }: PoolState, purchases: Purchase[], market: Market): Iterable<Purchase> {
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
    yield { template, need: 'min', pods: [], seats: {} }
  }
}
