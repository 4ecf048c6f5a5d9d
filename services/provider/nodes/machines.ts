import type { Context, Controller } from '../context.ts'
import { isWanted } from '../ledger/orders.ts'
import { isInitialised, NODE, type Node } from '../model/node.ts'
import { MINUTE } from '../runtime/clock.ts'
import { Outdated } from '../runtime/errors.ts'
import { type Outcome, SETTLED, type WorkQueue, wait } from '../runtime/work-queue.ts'
import { JOIN_TIMEOUT_MS, type Machine, poolMachineNamed } from './fleet.ts'

/**
 * How long this process must see a machine stay at one stage before it gives up on it. A kubelet that has joined
 * registers within moments, and never again once its Node has been deleted by force.
 */
const GRACE_MS = MINUTE

/** Releases the pools' machines that cost money and will never run a pod. */
export class MachineController implements Controller {
  readonly name = 'machines'
  readonly #context: Context
  readonly #waiting = new Map<string, { stage: string; since: number }>()

  constructor(context: Context) {
    this.#context = context
  }

  watch(queue: WorkQueue): void {
    const { cluster, ledger } = this.#context
    cluster.nodes.subscribe((node) => queue.add(node.name))
    ledger.rows.subscribe((row) => {
      if (row.kind === 'machine') queue.add(row.name)
    })
  }

  async reconcile(name: string): Promise<Outcome> {
    const { cluster, ledger } = this.#context
    const machine = poolMachineNamed(ledger, name)?.machine
    const node = cluster.nodes.get(name)
    const hasJoined = node !== undefined && isInitialised(node)
    if (machine && isWanted(machine) && !hasJoined) return this.#awaitNode(machine, node)
    this.#waiting.delete(name)
    // A failed machine that has joined may run pods, so it is drained as its pool's surplus.
    const isUseless = machine?.phase === 'lost' || (machine?.phase === 'failed' && !hasJoined)
    return isUseless ? this.#release(machine, machine.failure?.message ?? 'the cloud no longer has it') : SETTLED
  }

  async #awaitNode(machine: Machine, node: Node | undefined): Promise<Outcome> {
    const { kube, clock } = this.#context
    const deadline = this.#deadline(machine, node)
    if (clock.now() < deadline) return wait(deadline - clock.now())
    const latest = await kube.get(NODE, { name: machine.name })
    if (latest?.resourceVersion !== node?.resourceVersion) throw new Outdated(`Node ${machine.name} has just changed`)
    return this.#release(machine, node ? 'its Node was not initialised in time' : 'it has no Node')
  }

  /** The grace keeps a provider that was away from releasing a machine that it is just about to initialise. */
  #deadline(machine: Machine, node: Node | undefined): number {
    const stage = node?.uid ?? machine.phase
    const known = this.#waiting.get(machine.name)
    const since = known?.stage === stage ? known.since : this.#context.clock.now()
    this.#waiting.set(machine.name, { stage, since })
    const joinDeadline = stage === 'ready' ? 0 : Date.parse(machine.createdAt) + JOIN_TIMEOUT_MS
    return Math.max(joinDeadline, since + GRACE_MS)
  }

  async #release(machine: Machine, why: string): Promise<Outcome> {
    const { ledger, log, signal } = this.#context
    await ledger.release(machine, signal)
    log.warn({ machine: machine.name }, `Released a machine: ${why}`)
    return SETTLED
  }
}
