import type { Context } from '../context.ts'
import { SECOND } from '../runtime/clock.ts'
import { type Outcome, wait } from '../runtime/work-queue.ts'
import type { Machine } from './fleet.ts'

const ASK_EVERY_MS = 10 * SECOND

/** Asks the cloud after the machines whose Nodes are not Ready. */
export class Inquiries {
  readonly #context: Context
  /** By Node name, so that a Node that changes often does not become a stream of cloud calls. */
  readonly #asked = new Map<string, { at: number; revision: number }>()

  constructor(context: Context) {
    this.#context = context
    context.cluster.nodes.subscribe(({ name, ready }, { after }) => {
      if (!after || ready === 'True') this.#asked.delete(name)
    })
  }

  async askAfter(machine: Machine): Promise<Outcome> {
    const { ledger, clock, signal } = this.#context
    const pause = (this.#asked.get(machine.name)?.at ?? 0) + ASK_EVERY_MS - clock.now()
    if (pause > 0) return wait(pause)
    const inquiry = { at: clock.now(), revision: Number.POSITIVE_INFINITY }
    this.#asked.set(machine.name, inquiry)
    if (machine.phase === 'ready') inquiry.revision = await ledger.check(machine, signal)
    return wait(ASK_EVERY_MS)
  }

  /** Whether the cloud has answered the last inquiry. While it cannot, the fault may be anywhere. */
  isAnswered({ name, revision, checking, failure }: Machine): boolean {
    return revision > (this.#asked.get(name)?.revision ?? Number.POSITIVE_INFINITY) && !checking && !failure
  }
}
