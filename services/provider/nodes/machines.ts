import type { Outages } from '../autoscaler/outages.ts'
import { describeKind } from '../autoscaler/snapshot.ts'
import type { Context, Controller } from '../context.ts'
import type { KubeObject } from '../kube/objects.ts'
import { isWanted } from '../ledger/orders.ts'
import { isInitialised, type Node } from '../model/node.ts'
import { MINUTE } from '../runtime/clock.ts'
import { type Outcome, SETTLED, type WorkQueue, wait } from '../runtime/work-queue.ts'
import { JOIN_TIMEOUT_MS, type Machine, nodeOf, type PoolMachine, poolMachineNamed } from './fleet.ts'
import { healthOf } from './health.ts'
import { confirmUnjoined, discard } from './removal.ts'

/**
 * How long this process must see a machine stay at one stage before it gives up on it. A kubelet that has joined
 * registers within moments, and never again once its Node has been deleted by force.
 */
const GRACE_MS = MINUTE
/** How long a cloud that keeps failing to make a machine can hold pods back from another. */
const LAUNCH_TIMEOUT_MS = 5 * MINUTE

/** Releases the pools' machines that cost money and will never run a pod. */
export class MachineController implements Controller {
  readonly name = 'machines'
  readonly #context: Context
  readonly #outages: Outages
  readonly #waiting = new Map<string, { stage: string; since: number }>()

  constructor(context: Context, outages: Outages) {
    this.#context = context
    this.#outages = outages
  }

  watch(queue: WorkQueue): void {
    const { cluster, ledger } = this.#context
    cluster.nodes.subscribe((node) => queue.add(node.name))
    ledger.rows.subscribe((row) => {
      if (row.kind === 'machine') queue.add(row.name)
    })
  }

  subjectsOf(name: string): (KubeObject | undefined)[] {
    return [this.#context.cluster.nodes.get(name)]
  }

  async reconcile(name: string): Promise<Outcome> {
    const { cluster, ledger } = this.#context
    const found = poolMachineNamed(ledger, name)
    const node = found && nodeOf(found.machine, cluster)
    const isStranded = found && found.machine.phase !== 'deleting' && !(node && isInitialised(node))
    if (isStranded && isWanted(found.machine)) return this.#awaitNode(found, node)
    // A failed machine that has joined may run pods, so it is drained as its pool's surplus.
    if (isStranded && found.machine.phase === 'failed') return this.#dropFailed(found.machine)
    this.#waiting.delete(name)
    return found?.machine.phase === 'lost' ? this.#release(found.machine, 'the cloud no longer has it') : SETTLED
  }

  async #awaitNode(found: PoolMachine, node: Node | undefined): Promise<Outcome> {
    const { clock } = this.#context
    const { machine } = found
    const deadline = this.#deadline(machine, node)
    if (clock.now() < deadline) return wait(deadline - clock.now())
    // What ails the others may be what keeps this one out.
    if (machine.state && healthOf(this.#context).isIll) return wait(GRACE_MS)
    await confirmUnjoined(machine, this.#context)
    // An old machine has lost its Node. Only a new one says something of its kind.
    if (clock.now() - Date.parse(machine.createdAt) < 2 * JOIN_TIMEOUT_MS || machine.phase === 'pending')
      this.#outages.noteNoShow(found)
    const why = node ? 'its Node was not initialised in time' : 'it has no Node'
    return this.#release(machine, machine.failure ? `${why}: ${machine.failure.message}` : why)
  }

  /** Cluster Autoscaler learns of a failure only by seeing the machine, and then deletes it itself. */
  async #dropFailed(machine: Machine): Promise<Outcome> {
    const { ledger, clock } = this.#context
    const pause = ledger.cluster()?.spec.externalAutoscaler
      ? this.#since(machine, 'failed') + GRACE_MS - clock.now()
      : 0
    if (pause > 0) return wait(pause)
    return this.#release(machine, `a ${describeKind(machine.spec)} was not to be had: ${machine.failure?.message}`)
  }

  /** The grace keeps a provider that was away from releasing a machine that it is just about to initialise. */
  #deadline(machine: Machine, node: Node | undefined): number {
    const stage = node?.uid ?? machine.phase
    const timeoutMs = machine.failure && !machine.state ? LAUNCH_TIMEOUT_MS : JOIN_TIMEOUT_MS
    const joinDeadline = stage === 'ready' ? 0 : Date.parse(machine.createdAt) + timeoutMs
    return Math.max(joinDeadline, this.#since(machine, stage) + GRACE_MS)
  }

  #since({ name }: Machine, stage: string): number {
    const known = this.#waiting.get(name)
    const since = known?.stage === stage ? known.since : this.#context.clock.now()
    this.#waiting.set(name, { stage, since })
    return since
  }

  async #release(machine: Machine, why: string): Promise<Outcome> {
    await discard(machine, why, this.#context)
    return SETTLED
  }
}
