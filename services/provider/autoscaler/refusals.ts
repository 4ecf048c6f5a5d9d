import type { Pod } from '../model/workloads.ts'
import { MINUTE } from '../runtime/clock.ts'
import { remember } from '../runtime/collections.ts'
import { kinOf, NONE_REFUSED } from './groups.ts'
import { misfit } from './host.ts'
import { layoutOf } from './plan-scale-up.ts'
import type { Group, Snapshot, Template } from './snapshot.ts'

/** Time enough for the scheduler to try every waiting pod on a new node. */
export const SCHEDULER_PATIENCE_MS = MINUTE
/** After so many kinds of machine, the fault is taken to lie with their pool. */
const MOST_TRIALS_PER_POOL = 3

/**
 * Learns what the planner cannot foresee, about pods of one kin, for as long as any of them waits.
 *
 * When they stay unschedulable although the plan has room for them, it is believed no longer, and they get a new machine.
 * When they stay so beside an empty node that ought to take them, the scheduler has refused its kind.
 */
export class Refusals {
  /** Since when, by node and kin. */
  #trials = new Map<string, Map<string, number>>()
  /** The templates, by kin. */
  readonly #refused = new Map<string, Set<string>>()
  /** Since when plans have put each pod on a node that the scheduler has tried, by its UID. */
  #seatedSince = new Map<string, number>()
  readonly #puzzling = new Set<string>()

  /** A node on trial has to stay, or its verdict would never come and it would be bought again. */
  isOnTrial(node: string): boolean {
    return this.#trials.has(node)
  }

  /** To be told of each plan's seating. */
  noteSeating({ serving }: Snapshot, seating: ReadonlyMap<string, Pod[]>, now: number): void {
    const seated = serving
      .flatMap(({ host }) => (host.tried && seating.get(host.name)) || [])
      .filter(({ unschedulable }) => unschedulable)
    this.#seatedSince = new Map(seated.map(({ uid }) => [uid, this.#seatedSince.get(uid) ?? now]))
    for (const pod of seated) {
      if (now - (this.#seatedSince.get(pod.uid) ?? now) >= SCHEDULER_PATIENCE_MS) this.#puzzling.add(kinOf(pod))
    }
  }

  /** Returns the snapshot's pending groups, with what has been learnt. `waiting` has the kin of every unbound pod. */
  review(snapshot: Snapshot, waiting: ReadonlySet<string>, now: number): Group[] {
    for (const learnt of [this.#refused, this.#puzzling]) {
      for (const kin of learnt.keys()) if (!waiting.has(kin)) learnt.delete(kin)
    }
    const trials = new Map<string, Map<string, number>>()
    for (const { kin, template, node } of candidates(snapshot)) {
      if (this.#refused.get(kin)?.has(template.id)) continue
      const since = this.#trials.get(node)?.get(kin) ?? now
      if (now - since < SCHEDULER_PATIENCE_MS) remember(trials, node, () => new Map()).set(kin, since)
      else this.#refuse(kin, template, snapshot.templates)
    }
    this.#trials = trials
    this.#pardon(snapshot)
    return snapshot.pending.map((group) => ({
      ...group,
      refused: this.#refused.get(kinOf(group)) ?? NONE_REFUSED,
      puzzling: group.puzzling || this.#puzzling.has(kinOf(group)),
    }))
  }

  #refuse(kin: string, template: Template, templates: Template[]): void {
    const refused = remember(this.#refused, kin, () => new Set<string>()).add(template.id)
    const ofPool = templates.filter(({ pool }) => pool === template.pool)
    if (ofPool.filter(({ id }) => refused.has(id)).length < MOST_TRIALS_PER_POOL) return
    for (const { id } of ofPool) refused.add(id)
  }

  /** A pod that has since been given a new node of the kind shows that the scheduler was only slow. */
  #pardon({ serving }: Snapshot): void {
    if (this.#refused.size === 0) return
    for (const { host, workload, seats } of serving) {
      const isNew = Object.keys(seats).length > 0
      if (isNew) for (const pod of workload) this.#refused.get(kinOf(pod))?.delete(host.kind ?? '')
    }
  }
}

/** Each empty node, with each kin of unschedulable pods that its kind ought to take. */
function* candidates(snapshot: Snapshot): Iterable<{ kin: string; template: Template; node: string }> {
  const empty = snapshot.serving.filter(({ isEmpty, expectsPods }) => isEmpty && !expectsPods)
  const groups = snapshot.pending.filter(({ pods }) => pods.some(({ unschedulable }) => unschedulable))
  if (empty.length === 0 || groups.length === 0) return
  const layout = layoutOf(snapshot, groups)
  const templates = new Map(snapshot.templates.map((template) => [template.id, template]))
  for (const { host } of empty) {
    const template = templates.get(host.kind ?? '')
    if (!template) continue
    // A cordon, or a taint of this one node, says nothing about its kind. A label that its kind lacks after all does.
    const asTainted = { ...template.host, taints: host.taints }
    for (const crowd of layout.crowds) {
      const isDue =
        layout.room(crowd, layout.berthOf(template.host)) > 0 && !misfit(crowd.group.shape.placement, asTainted)
      if (isDue) yield { kin: kinOf(crowd.group), template, node: host.name }
    }
  }
}
