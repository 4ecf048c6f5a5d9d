import { isDeepStrictEqual } from 'node:util'
import type { Machine as MachineState } from '../../../plugins/sdk/index.ts'
import type { Context, Controller } from '../context.ts'
import { isWanted, subjectOf } from '../ledger/orders.ts'
import { hasTaint, isInitialised, isLeaving, type Node, taintsWithout } from '../model/node.ts'
import { MACHINE_FINALIZER, SHUTDOWN_TAINT } from '../names.ts'
import { SECOND } from '../runtime/clock.ts'
import { type Outcome, SETTLED, type WorkQueue, wait } from '../runtime/work-queue.ts'
import { type Machine, type Pool, poolMachineOf } from './fleet.ts'
import { addressesOf, initialisation } from './initialise.ts'

const CHECK_EVERY_MS = 10 * SECOND

/** Keeps each pool's Node true to its machine, from its registration until the machine is gone. */
export class NodeController implements Controller {
  readonly name = 'nodes'
  readonly #context: Context
  /** By Node name, so that a Node that changes often does not become a stream of cloud calls. */
  readonly #checkedAt = new Map<string, number>()

  constructor(context: Context) {
    this.#context = context
  }

  watch(queue: WorkQueue): void {
    const { cluster, ledger } = this.#context
    cluster.nodes.subscribe((node, { after }) => (after ? queue.add(node.name) : this.#checkedAt.delete(node.name)))
    ledger.rows.subscribe((row) => {
      if (row.kind === 'machine' || row.kind === 'route') queue.add(row.name)
    })
  }

  async reconcile(name: string): Promise<Outcome> {
    const { cluster, kube, ledger } = this.#context
    const seen = cluster.nodes.get(name)
    if (!seen) return SETTLED
    const found = poolMachineOf(ledger, seen)
    if (!found) return this.#bury(seen)
    const { machine, pool } = found
    if (!machine.state) return SETTLED
    // The finalizer is all that will mark the Node as ours once its machine has left the ledger.
    const node = seen.deletedAt ? seen : await kube.addFinalizer(seen, MACHINE_FINALIZER)
    if (machine.phase === 'lost') return this.#bury(node)
    if (!isWanted(machine)) return SETTLED

    const routing = await this.#route(node, machine)
    if (isInitialised(node)) await this.#follow(node, machine.state)
    else if (routing === 'ready') await this.#initialise(node, pool, machine.state)
    if (node.ready !== 'True') return this.#check(machine)
    return routing === 'ready' ? SETTLED : routing
  }

  async #route(node: Node, machine: Machine): Promise<'ready' | Outcome> {
    const { events, ledger, orders, signal } = this.#context
    if (!node.podCidr) return SETTLED
    const former = ledger.named('route', node.name)
    // A Node that has registered anew has a new range, and the old one may be given to another.
    if (former && former.subject?.uid !== node.uid) {
      await ledger.release(former, signal)
      return SETTLED
    }
    const spec = { cidr: node.podCidr }
    const route = await orders.place(
      { kind: 'route', name: node.name, parent: machine.key, spec, subject: subjectOf(node) },
      signal,
    )
    if (route.ready) return 'ready'
    if (route.trouble) events.warning(node, 'FailedToCreateRoute', `No route for ${spec.cidr}: ${route.trouble}`)
    return route.outcome
  }

  async #initialise(node: Node, pool: Pool, machine: MachineState): Promise<void> {
    const { kube, events } = this.#context
    const patch = initialisation(node, pool, machine)
    if (patch.problem !== undefined) return events.warning(node, 'InitializationFailed', patch.problem)
    await kube.patch(node, patch.value)
    events.normal(node, 'Synced', `Initialised as ${machine.providerId} of pool ${pool.name}`)
  }

  async #follow(seen: Node, machine: MachineState): Promise<void> {
    const { kube } = this.#context
    let node = seen
    const addresses = addressesOf(node, machine)
    if (!isDeepStrictEqual(addresses, node.addresses))
      node = await kube.patch(node, { status: { addresses } }, '/status')

    const stopped = node.ready !== 'True' && machine.status === 'stopped'
    if (stopped === hasTaint(node, SHUTDOWN_TAINT)) return
    const taints = taintsWithout(node, SHUTDOWN_TAINT)
    if (stopped) taints.push({ key: SHUTDOWN_TAINT, effect: 'NoSchedule' })
    await kube.patch(node, { spec: { taints } })
  }

  async #check(machine: Machine): Promise<Outcome> {
    const { ledger, clock, signal } = this.#context
    const pause = (this.#checkedAt.get(machine.name) ?? 0) + CHECK_EVERY_MS - clock.now()
    if (pause > 0) return wait(pause)
    this.#checkedAt.set(machine.name, clock.now())
    if (machine.phase === 'ready') await ledger.check(machine, signal)
    return wait(CHECK_EVERY_MS)
  }

  /** Deletes a Node of ours whose machine is gone. */
  async #bury(node: Node): Promise<Outcome> {
    const { kube, events, ledger } = this.#context
    // A kubelet that still reports outweighs a ledger that has been restored from before its machine was made.
    if (!node.finalizers.includes(MACHINE_FINALIZER) || (node.ready === 'True' && !isLeaving(node))) return SETTLED
    ledger.assertCurrent()
    events.normal(node, 'DeletingNode', 'Deleting the Node, because its machine is gone')
    // Kubernetes would wait six minutes for the dead kubelet to unmount them, even once the Node is gone.
    if (node.hasVolumesMounted) await kube.patch(node, { status: { volumesInUse: null } }, '/status')
    else if (node.deletedAt) await kube.removeFinalizer(node, MACHINE_FINALIZER)
    else await kube.delete(node)
    return SETTLED
  }
}
