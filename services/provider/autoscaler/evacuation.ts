import { groupBy } from '../runtime/collections.ts'
import { Grouper } from './groups.ts'
import type { Berth, Crowd, Layout, Seating } from './packing/layout.ts'
import { layoutOf, takeReservedSeats } from './plan-scale-up.ts'
import { bulkOf, type Place, type ServingNode, type Snapshot } from './snapshot.ts'

/** The cluster as it would be after the removals that have been planned so far. */
export class Evacuation {
  readonly layout: Layout
  /** The nodes that stay, in the order in which they are filled. */
  readonly open: Set<Berth>
  /** By pool, how many nodes it can lose and keep its `min`. */
  readonly #slack: Map<string | undefined, number>
  readonly #guests = new Map<ServingNode, Seating[]>()

  /** The candidates that are likeliest to go come first, and are filled last, so that no pod is moved twice. */
  constructor(snapshot: Snapshot, candidates: ServingNode[]) {
    const grouper = new Grouper(snapshot.tellingLabels)
    const claimants = [...snapshot.pending, ...snapshot.displaced, ...snapshot.spare]
    const movable = grouper.group(candidates.flatMap(({ workload }) => workload))
    const layout = layoutOf(snapshot, [...claimants, ...movable])
    // Or a spread over zones would be met by emptying all but one of them.
    layout.foresee(snapshot.templates.map(({ host }) => host))
    this.layout = layout

    const crowds = new Map(layout.crowds.slice(claimants.length).map((crowd) => [crowd.group.id, crowd]))
    for (const node of candidates) {
      const byCrowd = groupBy(node.workload, (pod) => crowds.get(grouper.idOf(pod)) as Crowd)
      this.#guests.set(
        node,
        [...byCrowd].map(([crowd, pods]) => ({ crowd, count: pods.length })),
      )
    }

    const staying = snapshot.serving.filter((node) => !this.#guests.has(node))
    this.open = new Set([...staying, ...candidates.toReversed()].map((node) => this.berthOf(node)))
    takeReservedSeats(snapshot, layout, layout.crowds.slice(0, snapshot.pending.length))
    for (const crowd of layout.crowds.slice(0, claimants.length)) layout.place(crowd, this.open)

    this.#slack = new Map(snapshot.pools.map(({ name, staying, min }) => [name, staying - min]))
    // A machine that is on its way may never arrive, so it does not yet stand in for one that serves.
    for (const { pool } of snapshot.coming) this.#shift(pool, -1)
  }

  berthOf({ host }: Place): Berth {
    return this.layout.berthOf(host)
  }

  /** Whether it is still there, and has been promised no pods. */
  isFree(node: ServingNode): boolean {
    const berth = this.berthOf(node)
    return this.open.has(berth) && berth.guests.length === 0
  }

  /** The nodes' pods: those that seek others last, and otherwise the largest first. */
  guestsOf(nodes: ServingNode[]): Seating[] {
    const seeking = ({ crowd }: Seating): number => crowd.group.shape.attractions.length
    const bulk = ({ crowd }: Seating): number => bulkOf(crowd.group.shape.requests)
    return nodes
      .flatMap((node) => this.#guests.get(node) ?? [])
      .sort((a, b) => seeking(a) - seeking(b) || bulk(b) - bulk(a))
  }

  /**
   * Takes the nodes away, if their pools can spare them and all their pods fit on the berths that `onto` gives.
   * `gaining` is the pool of a machine that would come in their place.
   */
  remove(nodes: ServingNode[], onto: () => Iterable<Berth>, gaining?: string): boolean {
    const losses = [...groupBy(nodes, ({ pool }) => pool)]
    const canSpare = losses.every(
      ([pool, { length }]) => length <= (this.#slack.get(pool) ?? 0) + (pool === gaining ? 1 : 0),
    )
    const berths = nodes.map((node) => this.berthOf(node))
    const hasGone =
      canSpare &&
      this.layout.attempt(() => {
        for (const berth of berths) this.layout.vacate(berth)
        const others = [...onto()].filter((berth) => !berths.includes(berth))
        return this.guestsOf(nodes).every(({ crowd, count }) => this.layout.place(crowd, others, count) === 0)
      })
    if (!hasGone) return false
    for (const berth of berths) this.open.delete(berth)
    for (const [pool, { length }] of losses) this.#shift(pool, -length)
    if (gaining) this.#shift(gaining, 1)
    return true
  }

  #shift(pool: string | undefined, by: number): void {
    this.#slack.set(pool, (this.#slack.get(pool) ?? 0) + by)
  }
}
