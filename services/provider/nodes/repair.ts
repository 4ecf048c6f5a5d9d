import { circumstancesIn, reasonToKeepAiling } from '../autoscaler/blockers.ts'
import type { Context, Controller } from '../context.ts'
import { isLeaving, type Node } from '../model/node.ts'
import { SECOND } from '../runtime/clock.ts'
import { type Outcome, SETTLED, type WorkQueue, wait } from '../runtime/work-queue.ts'
import type { Machine } from './fleet.ts'
import { healthOf } from './health.ts'
import type { Inquiries } from './inquiries.ts'
import { dismiss } from './removal.ts'

const KEY = 'cluster'
const REVIEW_MS = 2 * SECOND
const MOST_AT_ONCE = 3

/** Retires the nodes that stay NotReady. Scale-up buys what their pods and their pools then lack. */
export class RepairController implements Controller {
  readonly name = 'repair'
  readonly #context: Context
  readonly #inquiries: Inquiries
  /** The last reason given for not replacing each node. */
  readonly #explained = new Map<string, string>()

  constructor(context: Context, inquiries: Inquiries) {
    this.#context = context
    this.#inquiries = inquiries
  }

  watch(queue: WorkQueue): void {
    const { cluster, ledger } = this.#context
    cluster.nodes.subscribe(({ name, ready }, { after }) => {
      if (after && ready !== 'True') queue.addAfter(KEY, REVIEW_MS)
      else this.#explained.delete(name)
    })
    ledger.rows.subscribe(({ kind }) => kind === 'cluster' && queue.add(KEY))
  }

  async reconcile(): Promise<Outcome> {
    const { cluster, ledger, clock } = this.#context
    const patienceMs = ledger.cluster()?.spec.repairAfterMs
    if (patienceMs === undefined || cluster.nodes.all().every(({ ready }) => ready === 'True')) return SETTLED
    const { nodes, ailing, isIll } = healthOf(this.#context)
    const overdue = ailing
      .filter(({ node }) => !isLeaving(node) && clock.now() - node.readyChangedAt >= patienceMs)
      .sort((a, b) => a.node.readyChangedAt - b.node.readyChangedAt)

    let room = MOST_AT_ONCE - cluster.nodesLeaving().filter(({ removal }) => removal === 'ailing').length
    for (const { node, machine } of overdue) {
      const reason = isIll ? `${ailing.length} of ${nodes} nodes are not Ready` : this.#reasonToWait(node, machine)
      if (reason) this.#explain(node, reason)
      else if (room > 0 && this.#inquiries.isAnswered(machine)) {
        room -= 1
        const why = `it has not been Ready since ${new Date(node.readyChangedAt).toISOString()}, and its machine is ${machine.state?.status}`
        await dismiss(node, 'ailing', why, this.#context)
      }
    }
    return wait(REVIEW_MS)
  }

  #explain(node: Node, reason: string): void {
    const { events, report } = this.#context
    events.warning(node, 'RepairBlocked', `The node is not replaced, because ${reason}`)
    if (this.#explained.get(node.name) !== reason) report.decide('keep', node.name, reason)
    this.#explained.set(node.name, reason)
  }

  #reasonToWait(node: Node, { failure }: Machine): string | undefined {
    if (failure) return `its cloud cannot tell what has become of it: ${failure.message}`
    return reasonToKeepAiling(node, this.#context.cluster.podsOn(node.name), circumstancesIn(this.#context))
  }
}
