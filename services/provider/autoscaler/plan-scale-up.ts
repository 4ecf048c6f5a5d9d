import type { Shape } from '../model/shape.ts'
import type { Pod } from '../model/workloads.ts'
import { type Host, objectionTo, roomFor, withPods } from './host.ts'
import { Layout } from './layout.ts'
import type { IsRefused } from './refusals.ts'
import { bulkOf, type Group, type Snapshot, type Template } from './snapshot.ts'

export type Hindsight = {
  isRefused: IsRefused
  /** Why an offering is not to be tried for now. */
  outageOf(template: Template): string | undefined
}

/** A machine to buy, and the pods that it is for: none, when it only brings its pool up to `min`. */
export type Purchase = { template: Template; pods: Pod[] }

export type ScaleUpPlan = { purchases: Purchase[]; unhelped: { pod: Pod; reason: string }[] }

/** The pods of each group that have no place yet. */
type Backlog = Map<Group, Pod[]>

/** A new machine with as much of the backlog as it can take. */
type Load = { template: Template; host: Host; counts: Map<Group, number>; bulk: number }

const MOST_REASONS = 5

/**
 * Decides what to buy. Pods go first onto the nodes that exist, then onto machines on their way, then onto new ones.
 * The last two are filled by the same rule, so that planning again after buying finds nothing more to buy.
 */
export function planScaleUp(snapshot: Snapshot, hindsight: Hindsight): ScaleUpPlan {
  const layout = Layout.of(snapshot)
  const backlog: Backlog = new Map()
  for (const group of snapshot.pending) {
    const left = layout.placePending(group, hindsight.isRefused)
    if (left > 0) backlog.set(group, group.pods.slice(-left))
  }

  const fillBestOf = (templates: Template[]): Purchase | undefined => {
    const loads = templates.map((template) => load(template, backlog, layout, hindsight))
    const [best] = loads.filter(({ counts }) => counts.size > 0).sort(byValue)
    return best && take(best, backlog, layout)
  }

  const coming = [...snapshot.coming]
  while (backlog.size > 0) {
    const filled = fillBestOf([...new Set(coming)])
    if (!filled) break
    coming.splice(coming.indexOf(filled.template), 1)
  }

  const purchases: Purchase[] = []
  const bought = (pool: string): number => purchases.filter(({ template }) => template.pool === pool).length
  const forSale = (): Template[] => {
    const open = snapshot.pools
      .filter(({ name, existing, max }) => existing + bought(name) < max)
      .map(({ name }) => name)
    return snapshot.templates.filter((template) => open.includes(template.pool) && !hindsight.outageOf(template))
  }
  while (backlog.size > 0) {
    const purchase = fillBestOf(forSale())
    if (!purchase) break
    purchases.push(purchase)
  }

  for (const { name, min, staying } of snapshot.pools) {
    while (staying + bought(name) < min) {
      const held = [...snapshot.serving, ...purchases].flatMap(({ template }) => template ?? []).concat(snapshot.coming)
      const template = cheapest(
        forSale().filter(({ pool }) => pool === name),
        held,
      )
      if (!template) break
      purchases.push({ template, pods: [] })
    }
  }

  const unhelped = [...backlog].flatMap(([group, pods]) => {
    const reason = explain(group, snapshot, layout, hindsight)
    return pods.map((pod) => ({ pod, reason }))
  })
  return { purchases, unhelped: [...snapshot.stuck, ...unhelped] }
}

function load(template: Template, backlog: Backlog, layout: Layout, { isRefused }: Hindsight): Load {
  const loaded: Load = { template, host: template.host, counts: new Map(), bulk: 0 }
  for (const [group, pods] of backlog) {
    const count = isRefused(group, template)
      ? 0
      : Math.min(pods.length, roomFor(group.shape, loaded.host, layout.hosts))
    if (count === 0) continue
    loaded.host = withPods(loaded.host, Array<Shape>(count).fill(group.shape))
    loaded.counts.set(group, count)
    loaded.bulk += count * bulkOf(group.shape.requests)
  }
  return loaded
}

/** The lowest price for the work done; then the most work, so the fewest machines; then the least left idle. */
function byValue(a: Load, b: Load): number {
  return (
    a.template.offering.pricePerHour / a.bulk - b.template.offering.pricePerHour / b.bulk ||
    b.bulk - a.bulk ||
    bulkOf(a.host.free) - bulkOf(b.host.free) ||
    (a.template.id < b.template.id ? -1 : 1)
  )
}

function take({ template, host, counts }: Load, backlog: Backlog, layout: Layout): Purchase {
  layout.add(host)
  const pods = [...counts].flatMap(([group, count]) => backlog.get(group)?.splice(0, count) ?? [])
  for (const group of counts.keys()) if (backlog.get(group)?.length === 0) backlog.delete(group)
  return { template, pods }
}

/** Among equals, the one of which the fewest are held, which spreads a pool over its zones. */
function cheapest(templates: Template[], held: Template[]): Template | undefined {
  const count = (template: Template): number => held.filter((other) => other === template).length
  return templates.toSorted(
    (a, b) =>
      a.offering.pricePerHour - b.offering.pricePerHour ||
      bulkOf(a.host.free) - bulkOf(b.host.free) ||
      count(a) - count(b),
  )[0]
}

function explain(group: Group, snapshot: Snapshot, layout: Layout, hindsight: Hindsight): string {
  const reasons = snapshot.templates.map((template) => {
    const machine = `${template.offering.type} of pool ${template.pool}`
    const objection = objectionTo(group.shape, template.host, layout.hosts)
    if (objection) return `${machine} ${objection}`
    if (hindsight.isRefused(group, template)) return `${machine} was tried, and the scheduler did not use it`
    const outage = hindsight.outageOf(template)
    if (outage) return `${machine} is not to be had in ${template.offering.zone} (${outage})`
    return `pool ${template.pool} is at its max of ${snapshot.pools.find(({ name }) => name === template.pool)?.max}`
  })
  return [...new Set(reasons)].slice(0, MOST_REASONS).join('; ') || 'no pool offers a machine'
}
