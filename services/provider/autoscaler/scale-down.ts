import type { Context, Controller } from '../context.ts'
import { isWanted } from '../ledger/orders.ts'
import { isLeaving } from '../model/node.ts'
import { SECOND } from '../runtime/clock.ts'
import { type Outcome, SETTLED, type WorkQueue, wait } from '../runtime/work-queue.ts'
import { findUnneeded } from './plan-scale-down.ts'
import type { Refusals } from './refusals.ts'
import { dismiss } from './retirement.ts'
import type { ServingNode } from './snapshot.ts'
import { survey } from './survey.ts'

const KEY = 'cluster'
/** Nothing here is urgent, so a busy cluster's changes are looked at together. */
const PACE_MS = SECOND
const MOST_REMOVALS = 10

/** Marks the nodes that have been unneeded for long enough as leaving. Their retirement does the rest. */
export class ScaleDownController implements Controller {
  readonly name = 'scale-down'
  readonly #context: Context
  readonly #refusals: Refusals
  /** Forgotten at a restart, which can only make a node stay longer. */
  #unneededSince = new Map<string, number>()

  constructor(context: Context, refusals: Refusals) {
    this.#context = context
    this.#refusals = refusals
  }

  watch(queue: WorkQueue): void {
    const { cluster, ledger } = this.#context
    for (const store of [cluster.nodes, cluster.pods, cluster.budgets, cluster.volumes, ledger.rows]) {
      store.subscribe(() => queue.addAfter(KEY, PACE_MS))
    }
  }

  async reconcile(): Promise<Outcome> {
    const { cluster, ledger, clock } = this.#context
    const idleMs = ledger.all('cluster').find(isWanted)?.spec.scaleDownAfterMs
    if (idleMs === undefined) return SETTLED
    const now = clock.now()
    const snapshot = survey(this.#context)
    this.#refusals.observe(snapshot, now)
    const since = (node: string): number | undefined => this.#unneededSince.get(node)
    const unneeded = findUnneeded(snapshot, {
      budgets: cluster.budgets.all(),
      volumes: cluster.volumes.all().filter(({ hostBound }) => hostBound),
      isRefused: this.#refusals.isRefused,
      isOnTrial: (node) => this.#refusals.isOnTrial(node),
      unneededSince: since,
    })
    this.#unneededSince = new Map(unneeded.map(({ node }) => [node.name, since(node.name) ?? now]))

    const dueIn = ({ node }: ServingNode): number => (since(node.name) ?? now) + idleMs - now
    await this.#dismiss(
      unneeded.filter((serving) => dueIn(serving) <= 0),
      snapshot.displaced.length > 0,
    )
    const waits = unneeded.map(dueIn).filter((ms) => ms > 0)
    // A trial ends with time alone.
    if (snapshot.pending.length > 0) waits.push(10 * PACE_MS)
    return waits.length > 0 ? wait(Math.min(...waits)) : SETTLED
  }

  /** Empty nodes go together, but only one at a time is drained. */
  async #dismiss(due: ServingNode[], isDraining: boolean): Promise<void> {
    const { cluster } = this.#context
    const empty = due.filter(({ workload }) => workload.length === 0)
    const occupied = isDraining ? [] : due.filter(({ workload }) => workload.length > 0).slice(0, 1)
    const room = Math.max(0, MOST_REMOVALS - cluster.nodes.all().filter(isLeaving).length)
    for (const { node } of [...empty, ...occupied].slice(0, room)) {
      await dismiss(node, 'which is not needed', this.#context)
      this.#unneededSince.delete(node.name)
    }
  }
}
