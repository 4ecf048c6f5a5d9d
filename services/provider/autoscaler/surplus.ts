import type { Context, Controller } from '../context.ts'
import { isLeaving } from '../model/node.ts'
import { boundsOf, nodeOf, type Pool } from '../nodes/fleet.ts'
import { confirmUnjoined, discard, dismiss } from '../nodes/removal.ts'
import { SECOND } from '../runtime/clock.ts'
import { type Outcome, SETTLED, type WorkQueue, wait } from '../runtime/work-queue.ts'
import { circumstancesIn } from './blockers.ts'
import { findSurplus, type Member, workloadOf } from './plan-surplus.ts'
import type { Surveyor } from './surveyor.ts'

const KEY = 'cluster'
const PACE_MS = SECOND

/** Takes away the machines of a pool that was removed, and those above a `max` that was lowered. */
export class SurplusController implements Controller {
  readonly name = 'surplus'
  readonly #context: Context
  readonly #surveyor: Surveyor

  constructor(context: Context, surveyor: Surveyor) {
    this.#context = context
    this.#surveyor = surveyor
  }

  watch(queue: WorkQueue): void {
    this.#context.ledger.rows.subscribe(({ kind }) => {
      if (kind === 'pool' || kind === 'machine') queue.addAfter(KEY, PACE_MS)
    })
    // A removal that is undone leaves its pool too large again.
    this.#context.cluster.nodes.subscribe((node, { before }) => {
      if (before && isLeaving(before) && !isLeaving(node)) queue.addAfter(KEY, PACE_MS)
    })
  }

  async reconcile(): Promise<Outcome> {
    const { ledger, events } = this.#context
    const plans = ledger
      .all('pool')
      .map((pool) => findSurplus(this.#membersOf(pool), boundsOf(pool).max, circumstancesIn(this.#context)))
    const [going, kept] = [plans.flatMap(({ going }) => going), plans.flatMap(({ kept }) => kept)]
    if (going.length + kept.length === 0) return SETTLED

    for (const { node, reason } of kept) {
      events.warning(node, 'ScaleDownBlocked', `Its pool has no place for the node, but it stays, because ${reason}`)
    }
    const isEmpty = (member: Member): boolean => workloadOf(member).length === 0
    const occupied = going.find((member) => !isEmpty(member))
    const drained = occupied && this.#isCalm() ? [occupied] : []
    for (const member of [...going.filter(isEmpty), ...drained]) await this.#remove(member)
    return wait(PACE_MS)
  }

  #membersOf(pool: Pool): Member[] {
    const { cluster, ledger } = this.#context
    return ledger
      .children('machine', pool.key)
      .map((machine) => ({ machine, node: nodeOf(machine, cluster), pods: cluster.podsOn(machine.name) }))
      .filter(({ node }) => !(node && isLeaving(node)))
  }

  /** A drain waits for the last one, and for the machines that its pods need, so that a service loses one replica. */
  #isCalm(): boolean {
    const { pending, coming } = this.#surveyor.survey()
    return this.#context.cluster.nodesLeaving().length === 0 && (pending.length === 0 || coming.length === 0)
  }

  async #remove({ machine, node }: Member): Promise<void> {
    const why = machine.phase === 'failed' ? `it failed: ${machine.failure?.message}` : 'its pool has no place for it'
    if (node) return dismiss(node, 'surplus', why, this.#context)
    await confirmUnjoined(machine, this.#context)
    await discard(machine, why, this.#context)
  }
}
