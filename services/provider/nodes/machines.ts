import type { Context, Controller } from '../context.ts'
import { isBroken } from '../ledger/orders.ts'
import { isInitialised, NODE, type Node } from '../model/node.ts'
import { MINUTE } from '../runtime/clock.ts'
import { Outdated } from '../runtime/errors.ts'
import { type Outcome, SETTLED, type WorkQueue, wait } from '../runtime/work-queue.ts'
import { JOIN_TIMEOUT_MS, type Machine, poolMachineNamed } from './fleet.ts'

/** A kubelet that has joined registers within moments, and never again once its Node has been deleted by force. */
const MISSING_NODE_GRACE_MS = MINUTE

/** Releases the pools' machines that cost money and will never run a pod. */
export class MachineController implements Controller {
  readonly name = 'machines'
  readonly #context: Context
  readonly #nodeMissingSince = new Map<string, number>()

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
    if (node || machine?.phase !== 'ready') this.#nodeMissingSince.delete(name)
    if (!machine || machine.phase === 'deleting') return SETTLED
    if (isBroken(machine)) return this.#writeOff(machine, node)
    return node && isInitialised(node) ? SETTLED : this.#awaitNode(machine, node)
  }

  async #writeOff(machine: Machine, node: Node | undefined): Promise<Outcome> {
    // A machine that serves pods is not given up because the last call about it was refused.
    if (machine.phase === 'failed' && node?.ready === 'True' && isInitialised(node)) return SETTLED
    return this.#release(machine, machine.failure?.message ?? 'the cloud no longer has it')
  }

  async #awaitNode(machine: Machine, node: Node | undefined): Promise<Outcome> {
    const { kube, clock } = this.#context
    const deadline = node ? joinDeadline(machine) : this.#deadlineWithoutNode(machine)
    if (clock.now() < deadline) return wait(deadline - clock.now())
    const latest = await kube.get(NODE, { name: machine.name })
    if (latest?.resourceVersion !== node?.resourceVersion) throw new Outdated(`Node ${machine.name} has just changed`)
    return this.#release(machine, node ? 'its Node was not initialised in time' : 'it has no Node')
  }

  #deadlineWithoutNode(machine: Machine): number {
    if (machine.phase !== 'ready') return joinDeadline(machine)
    const since = this.#nodeMissingSince.get(machine.name) ?? this.#context.clock.now()
    this.#nodeMissingSince.set(machine.name, since)
    return since + MISSING_NODE_GRACE_MS
  }

  async #release(machine: Machine, why: string): Promise<Outcome> {
    const { ledger, log, signal } = this.#context
    await ledger.release(machine, signal)
    log.warn({ machine: machine.name }, `Released a machine: ${why}`)
    return SETTLED
  }
}

function joinDeadline(machine: Machine): number {
  return Date.parse(machine.createdAt) + JOIN_TIMEOUT_MS
}
