import { remember } from '../runtime/collections.ts'
import { MINUTE } from '../runtime/clock.ts'
import { NONE_REFUSED } from './groups.ts'
import { misfit } from './host.ts'
import { layoutOf } from './plan-scale-up.ts'
import type { Group, Snapshot, Template } from './snapshot.ts'

/** Time enough for the scheduler to try every waiting pod on a new node. */
export const SCHEDULER_PATIENCE_MS = MINUTE
/** After so many kinds of machine, the fault is taken to lie with their pool. */
const MOST_TRIALS_PER_POOL = 3

type Trial = { node: string; since: number }

/**
 * Learns what the planner cannot foresee. When a pod should fit a kind of machine, and stays unschedulable beside an
 * empty one, the scheduler has refused it. No more are bought for such pods for as long as any of them waits.
 */
export class Refusals {
  /** By group and template. */
  #trials = new Map<string, Trial>()
  /** The templates, by group. */
  readonly #refused = new Map<string, Set<string>>()

  /** A node on trial has to stay, or its verdict would never come and it would be bought again. */
  isOnTrial(node: string): boolean {
    return [...this.#trials.values()].some((trial) => trial.node === node)
  }

  /** Returns the snapshot's pending groups, with what has been refused. `waiting` has the id of each unbound group. */
  review(snapshot: Snapshot, waiting: ReadonlySet<string>, now: number): Group[] {
    for (const id of this.#refused.keys()) if (!waiting.has(id)) this.#refused.delete(id)
    const trials = new Map<string, Trial>()
    for (const { group, template, node } of candidates(snapshot)) {
      const key = `${group.id} ${template.id}`
      if (trials.has(key) || this.#refused.get(group.id)?.has(template.id)) continue
      const since = this.#trials.get(key)?.since ?? now
      if (now - since < SCHEDULER_PATIENCE_MS) trials.set(key, { node, since })
      else this.#refuse(group, template, snapshot.templates)
    }
    this.#trials = trials
    return snapshot.pending.map((group) => ({ ...group, refused: this.#refused.get(group.id) ?? NONE_REFUSED }))
  }

  #refuse(group: Group, template: Template, templates: Template[]): void {
    const refused = remember(this.#refused, group.id, () => new Set<string>()).add(template.id)
    const ofPool = templates.filter(({ pool }) => pool === template.pool)
    if (ofPool.filter(({ id }) => refused.has(id)).length < MOST_TRIALS_PER_POOL) return
    for (const { id } of ofPool) refused.add(id)
  }
}

/** Each empty node, with each unschedulable group that its kind ought to take. */
function* candidates(snapshot: Snapshot): Iterable<{ group: Group; template: Template; node: string }> {
  const empty = snapshot.serving.filter(({ workload }) => workload.length === 0)
  const groups = snapshot.pending.filter(({ pods }) => pods.some(({ unschedulable }) => unschedulable))
  if (empty.length === 0 || groups.length === 0) return
  const layout = layoutOf(snapshot, groups)
  const templates = new Map(snapshot.templates.map((template) => [template.id, template]))
  for (const { host } of empty) {
    const template = templates.get(host.kind ?? '')
    // A cordon, or a taint of this one node, says nothing about its kind. A label that its kind lacks after all does.
    if (!template) continue
    for (const crowd of layout.crowds) {
      const isKeptOff = misfit(crowd.group.shape.placement, { ...template.host, taints: host.taints })
      if (!isKeptOff && layout.room(crowd, layout.berthOf(template.host)) > 0)
        yield { group: crowd.group, template, node: host.name }
    }
  }
}
