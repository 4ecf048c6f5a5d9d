import type { Context, Controller } from '../context.ts'
import { isWanted } from '../ledger/orders.ts'
import { isNewsToPlans } from '../model/node.ts'
import { type Pod, wantsMachine } from '../model/workloads.ts'
import { SECOND } from '../runtime/clock.ts'
import { type Outcome, SETTLED, type WorkQueue, wait } from '../runtime/work-queue.ts'
import { Batch } from './batch.ts'
import type { Autoscaler } from './index.ts'
import { planScaleUp } from './plan-scale-up.ts'
import { tellOfOthersScaling, tellOfScaleUp } from './tell-scale-up.ts'

const KEY = 'cluster'
const SOON_MS = 100
/** While anything waits, the passing of time alone can end an outage or a trial. */
const REVIEW_MS = 5 * SECOND

/** Buys machines for unschedulable pods, and to keep each pool at its `min` and its `spare`. */
export class ScaleUpController implements Controller {
  readonly name = 'scale-up'
  readonly #context: Context
  readonly #autoscaler: Autoscaler
  #batch: Batch | undefined

  constructor(context: Context, autoscaler: Autoscaler) {
    this.#context = context
    this.#autoscaler = autoscaler
  }

  watch(queue: WorkQueue): void {
    const { cluster, ledger, clock } = this.#context
    cluster.pods.subscribe((_, { before, after }) => {
      if (after && wantsMachine(after) && !before?.unschedulable) {
        this.#batch ??= new Batch(clock.now())
        this.#batch.add(clock.now())
        queue.addAfter(KEY, SOON_MS)
      } else if (this.#bearsOnPlan(before, after)) queue.addAfter(KEY, SECOND)
    })
    cluster.nodes.subscribe((_, change) => {
      if (isNewsToPlans(change)) queue.addAfter(KEY, SOON_MS)
    })
    ledger.rows.subscribe((row, { before, after }) => {
      const isLoss = row.kind === 'machine' && (!after || (!isWanted(row) && before?.phase !== row.phase))
      if (isLoss || (row.kind === 'load_balancer' && !before) || row.kind === 'pool' || row.kind === 'cluster')
        queue.add(KEY)
    })
  }

  async reconcile(): Promise<Outcome> {
    const pause = (this.#batch?.endsAt ?? 0) - this.#context.clock.now()
    if (pause > 0) return wait(pause)
    this.#batch = undefined
    return this.#autoscaler.buyer.inTurn(() => this.#planAndBuy())
  }

  /** A pod has stopped waiting, or may have taken spare room. */
  #bearsOnPlan(before: Pod | undefined, after: Pod | undefined): boolean {
    if (before?.unschedulable) return !after?.unschedulable
    const isNewlyBound = after?.nodeName !== undefined && !before?.nodeName
    return isNewlyBound && this.#context.ledger.all('pool').some(({ spec }) => spec.spare?.count)
  }

  async #planAndBuy(): Promise<Outcome> {
    const { cluster, ledger, clock } = this.#context
    const { surveyor, buyer } = this.#autoscaler
    const isExternal = ledger.cluster()?.spec.externalAutoscaler !== undefined
    const surveyed = surveyor.survey()
    // Cluster Autoscaler does not keep a pool at its min.
    const snapshot = isExternal ? { ...surveyed, pending: [], spare: [], stuck: [] } : surveyed
    const plan = planScaleUp(snapshot)
    surveyor.refusals.noteSeating(snapshot, plan.seating, clock.now())
    const bought = await buyer.buy(plan.purchases, (template) => surveyor.outages.among([template]).size > 0)

    if (isExternal) tellOfOthersScaling(surveyed, this.#context)
    else tellOfScaleUp({ snapshot, plan, bought }, this.#context)
    const isShort = snapshot.pools.some(({ staying, min }) => staying < min) || plan.lacksSpare
    const isWaiting = snapshot.pending.length > 0 || cluster.podsWaiting().length > 0
    return isShort || isWaiting ? wait(REVIEW_MS) : SETTLED
  }
}
