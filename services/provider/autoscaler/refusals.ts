import { attracts, objectionTo } from './host.ts'
import { type Group, hostsOf, type Snapshot, type Template } from './snapshot.ts'
import { SCHEDULER_PATIENCE_MS } from './survey.ts'

/** Whether a kind of machine has been shown to be of no use to a group. */
export type IsRefused = (group: Group, template: Template | undefined) => boolean

type Trial = { group: string; node: string; since: number; refused: boolean }

/**
 * Learns what the planner cannot foresee. When a pod should fit a kind of machine, and stays unschedulable beside an
 * empty one, the scheduler has refused it. No more are bought for such pods for as long as any of them waits.
 */
export class Refusals {
  #trials = new Map<string, Trial>()

  readonly isRefused: IsRefused = (group, template) =>
    template !== undefined && this.#trials.get(`${template.id} ${group.id}`)?.refused === true

  /** A node on trial has to stay, or its verdict would never come and it would be bought again. */
  isOnTrial(node: string): boolean {
    return [...this.#trials.values()].some((trial) => trial.node === node && !trial.refused)
  }

  observe(snapshot: Snapshot, now: number): void {
    const waiting = new Set(snapshot.pending.map(({ id }) => id))
    const trials = new Map([...this.#trials].filter(([, { group, refused }]) => refused && waiting.has(group)))
    const hosts = hostsOf(snapshot)
    for (const { node, host, template } of snapshot.serving.filter(({ workload }) => workload.length === 0)) {
      for (const group of snapshot.pending) {
        const key = `${template?.id} ${group.id}`
        // A cordon, or a taint of this one node, says nothing about its kind.
        if (!template || trials.has(key) || !attracts(host, group.shape)) continue
        if (objectionTo(group.shape, template.host, hosts)) continue
        const since = this.#trials.get(key)?.since ?? now
        trials.set(key, { group: group.id, node: node.name, since, refused: now - since >= SCHEDULER_PATIENCE_MS })
      }
    }
    this.#trials = trials
  }
}
