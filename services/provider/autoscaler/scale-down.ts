import type { ClusterSpec } from '../../../plugins/sdk/index.ts'
import { formatCost } from '../../client/cost.ts'
import type { Context, Controller } from '../context.ts'
import { isNews, type KubeObject } from '../kube/objects.ts'
import { isNewsToPlans } from '../model/node.ts'
import { healthOf } from '../nodes/health.ts'
import { dismiss } from '../nodes/removal.ts'
import { type Backoff, delayAfter, MINUTE, SECOND } from '../runtime/clock.ts'
import { sumOf } from '../runtime/collections.ts'
import { type Outcome, SETTLED, type WorkQueue, wait } from '../runtime/work-queue.ts'
import { circumstancesIn } from './blockers.ts'
import { discourage } from './discourage.ts'
import { budgetFor, isMaintenanceTime } from './disruption.ts'
import type { Autoscaler } from './index.ts'
import { type Move, planScaleDown } from './plan-scale-down.ts'
import type { Snapshot } from './snapshot.ts'

const KEY = 'cluster'
/** Nothing here is urgent, so a busy cluster's changes are looked at together. */
const SHORTEST_PACE_MS = SECOND
/** In a large cluster, the pace keeps planning to this share of the time. */
const MOST_TIME_SPENT = 0.02
/** Time alone ends a pod's protection and an outage. */
const REVIEW_MS = 5 * MINUTE
/** How soon a move that is due, but not allowed, is looked at again. */
const RETRY_MS = MINUTE
const REPLACING_AGAIN: Backoff = { firstMs: 10 * MINUTE, longestMs: 24 * 60 * MINUTE }

/** Starts the moves that have been worth making for long enough. The nodes' retirement does the rest. */
export class ScaleDownController implements Controller {
  readonly name = 'scale-down'
  readonly #context: Context
  readonly #autoscaler: Autoscaler
  /** Forgotten at a restart, which can only make a node stay longer. */
  #unneededSince = new Map<string, number>()
  /** By node: how often a machine was bought to replace it, and when one may be again. */
  readonly #replacements = new Map<string, { count: number; notBefore: number }>()
  #paceMs = SHORTEST_PACE_MS

  constructor(context: Context, autoscaler: Autoscaler) {
    this.#context = context
    this.#autoscaler = autoscaler
  }

  watch(queue: WorkQueue): void {
    const { cluster, ledger } = this.#context
    const soon = (): void => queue.addAfter(KEY, this.#paceMs)
    for (const store of [cluster.pods, cluster.budgets, cluster.volumes]) {
      store.subscribe((_, change) => isNews<KubeObject>(change) && soon())
    }
    cluster.nodes.subscribe(({ name }, change) => {
      if (isNewsToPlans(change)) soon()
      if (!change.after) this.#replacements.delete(name)
    })
    ledger.rows.subscribe(({ kind, phase }, { before }) => {
      const hasMoved = (kind === 'machine' || kind === 'load_balancer') && phase !== before?.phase
      if (kind === 'pool' || kind === 'cluster' || hasMoved) soon()
    })
  }

  async reconcile(): Promise<Outcome> {
    const spec = this.#context.ledger.cluster()?.spec
    // Cluster Autoscaler takes over the same taint.
    if (!spec || spec.externalAutoscaler) return SETTLED
    return this.#autoscaler.buyer.inTurn(() => this.#planAndMove(spec))
  }

  async #planAndMove(spec: ClusterSpec): Promise<Outcome> {
    const { clock } = this.#context
    const { surveyor } = this.#autoscaler
    const now = clock.now()
    const since = (node: string): number | undefined => this.#unneededSince.get(node)
    const snapshot = surveyor.survey()
    const { moves, reserves } = planScaleDown(snapshot, {
      ...circumstancesIn(this.#context),
      consolidate: spec.consolidate ?? true,
      isOnTrial: (node) => surveyor.refusals.isOnTrial(node),
      resistsReplacing: (node) => now < (this.#replacements.get(node)?.notBefore ?? 0),
      unneededSince: since,
    })
    this.#paceMs = Math.min(Math.max(SHORTEST_PACE_MS, (clock.now() - now) / MOST_TIME_SPENT), RETRY_MS)
    this.#unneededSince = new Map(
      moves.flatMap(({ nodes }) => nodes).map(({ node }) => [node.name, since(node.name) ?? now]),
    )

    const dueIn = ({ kind, nodes }: Move): number =>
      kind === 'hand over'
        ? 0
        : Math.max(...nodes.map(({ node }) => since(node.name) ?? now)) + spec.scaleDownAfterMs - now
    const due = savingsFirst(moves.filter(({ isHeld }) => !isHeld)).filter((move) => dueIn(move) <= 0)
    const allowed = this.#allowed(due, snapshot, spec)
    const going = new Set(allowed.flatMap(({ nodes }) => nodes))
    const shunned = [...reserves, ...moves.flatMap(({ nodes }) => nodes)]
    await discourage(
      snapshot.serving.filter((node) => !going.has(node)),
      shunned,
      this.#context,
    )
    for (const move of allowed) await this.#make(move)
    const waits = moves.map((move) => (dueIn(move) > 0 ? dueIn(move) : RETRY_MS))
    return wait(Math.max(this.#paceMs / 2, Math.min(REVIEW_MS, ...waits)))
  }

  #allowed(due: Move[], { coming }: Snapshot, spec: ClusterSpec): Move[] {
    const { cluster, clock } = this.#context
    if (due.length === 0 || !isMaintenanceTime(spec, clock.now())) return []
    const { nodes, isIll } = healthOf(this.#context)
    if (isIll) return []
    const underWay = cluster.nodesLeaving().length + coming.filter(({ replaces }) => replaces.length > 0).length
    return due.slice(0, Math.max(0, budgetFor(spec, nodes) - underWay))
  }

  async #make(move: Move): Promise<void> {
    const { nodes } = move
    const names = nodes.map(({ node }) => node.name)
    if (move.kind === 'replace') {
      const saving = sumOf(nodes, ({ pricePerHour }) => pricePerHour) - move.template.offering.pricePerHour
      const reason = `to replace ${names.join(', ')} and save ${formatCost(saving)} an hour`
      await this.#autoscaler.buyer.buy([{ template: move.template, reason, replaces: names }])
      for (const name of names) {
        const count = (this.#replacements.get(name)?.count ?? 0) + 1
        this.#replacements.set(name, {
          count,
          notBefore: this.#context.clock.now() + delayAfter(count, REPLACING_AGAIN),
        })
      }
    } else {
      for (const { node, workload } of nodes) {
        const idle = workload.length === 0 ? 'it is empty' : 'its pods fit on the other nodes'
        await dismiss(node, 'unneeded', move.kind === 'remove' ? idle : `${move.successor} replaces it`, this.#context)
      }
    }
    // If the move comes to nothing, its wait starts again.
    for (const name of names) this.#unneededSince.delete(name)
  }
}

/** A machine that is free is in no hurry to go, and is worth keeping for as long as one that is paid for may yet go. */
function savingsFirst(moves: Move[]): Move[] {
  const savings = moves.filter(({ nodes }) => nodes.some(({ pricePerHour }) => pricePerHour > 0))
  return savings.length > 0 ? savings : moves
}
