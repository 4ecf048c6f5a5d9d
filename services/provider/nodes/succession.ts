import { circumstancesIn, reasonToKeepSurplus } from '../autoscaler/blockers.ts'
import type { Context, Controller } from '../context.ts'
import { isWanted } from '../ledger/orders.ts'
import { isLeaving, type Node } from '../model/node.ts'
import { HELD_UP_ANNOTATION } from '../names.ts'
import { SECOND } from '../runtime/clock.ts'
import { type Outcome, SETTLED, type WorkQueue, wait } from '../runtime/work-queue.ts'
import { isStarting, nodeOf, poolMachineNamed } from './fleet.ts'
import { dismiss } from './removal.ts'

/** Retires a node once the machine that an upgrade ordered in its place is Ready. Its key is that machine's name. */
export class SuccessionController implements Controller {
  readonly name = 'succession'
  readonly #context: Context

  constructor(context: Context) {
    this.#context = context
  }

  watch(queue: WorkQueue): void {
    this.#context.ledger.rows.subscribe(
      (row) => row.kind === 'machine' && row.spec.purpose?.isUpgrade && queue.add(row.name),
    )
  }

  async reconcile(name: string): Promise<Outcome> {
    const { cluster, ledger, clock } = this.#context
    const found = poolMachineNamed(ledger, name)
    const predecessor = ledger.get('machine', found?.machine.spec.purpose?.replaces[0] ?? null)
    if (!found || !predecessor || ![found.machine, predecessor].every(isWanted)) return SETTLED
    const [fresh, old] = [nodeOf(found.machine, cluster), nodeOf(predecessor, cluster)]
    const isServing = fresh?.ready === 'True' && !isLeaving(fresh) && !isStarting(fresh, found, clock.now())
    if (isServing && old && !isLeaving(old)) await this.#handOver(old, fresh)
    return wait(SECOND)
  }

  async #handOver(old: Node, fresh: Node): Promise<void> {
    const { cluster, kube } = this.#context
    const reason = reasonToKeepSurplus(old, cluster.podsOn(old.name), circumstancesIn(this.#context))
    if (reason !== fresh.heldUp) {
      await kube.patchAnyVersion(fresh, { metadata: { annotations: { [HELD_UP_ANNOTATION]: reason ?? null } } })
    }
    if (!reason) await dismiss(old, 'outdated', `${fresh.name} replaces it in an upgrade`, this.#context)
  }
}
