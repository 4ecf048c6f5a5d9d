import type { Context, Controller } from '../context.ts'
import { isLeaving, NODE } from '../model/node.ts'
import { boundsOf, type Pool } from '../nodes/fleet.ts'
import { SECOND } from '../runtime/clock.ts'
import { Outdated } from '../runtime/errors.ts'
import { type Outcome, SETTLED, type WorkQueue, wait } from '../runtime/work-queue.ts'
import { findSurplus, type Member, workloadOf } from './plan-surplus.ts'
import { dismiss } from './retirement.ts'
import { survey } from './survey.ts'

const KEY = 'cluster'
const PACE_MS = SECOND

/** Takes away the machines of a pool that was removed, and those above a `max` that was lowered. */
export class SurplusController implements Controller {
  readonly name = 'surplus'
  readonly #context: Context

  constructor(context: Context) {
    this.#context = context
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
    const { cluster, ledger, events } = this.#context
    const plans = ledger
      .all('pool')
      .map((pool) => findSurplus(this.#membersOf(pool), boundsOf(pool).max, cluster.volumes.all()))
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
      .map((machine) => ({ machine, node: cluster.nodes.get(machine.name), pods: cluster.podsOn(machine.name) }))
      .filter(({ node }) => !(node && isLeaving(node)))
  }

  /** A drain waits for the last one, and for the machines that its pods need, so that a service loses one replica. */
  #isCalm(): boolean {
    const { pending, coming } = survey(this.#context)
    return !this.#context.cluster.nodes.all().some(isLeaving) && (pending.length === 0 || coming.length === 0)
  }

  async #remove({ machine, node }: Member): Promise<void> {
    const { kube, ledger, log, signal } = this.#context
    if (node) return dismiss(node, 'for which its pool has no place', this.#context)
    if (await kube.get(NODE, { name: machine.name })) throw new Outdated(`Node ${machine.name} has just registered`)
    await ledger.release(machine, signal)
    log.info({ machine: machine.name }, 'Released a machine for which its pool has no place')
  }
}
