import { isDeepStrictEqual } from 'node:util'
import type { Machine as MachineState } from '../../../plugins/sdk/index.ts'
import type { Context, Controller } from '../context.ts'
import type { KubeObject } from '../kube/objects.ts'
import { isWanted, subjectOf } from '../ledger/orders.ts'
import { hasTaint, isInitialised, type Node, taintsWithout } from '../model/node.ts'
import { MACHINE_FINALIZER, SHUTDOWN_TAINT } from '../names.ts'
import { type Outcome, SETTLED, type WorkQueue } from '../runtime/work-queue.ts'
import { bury } from './burial.ts'
import { type Machine, type PoolMachine, poolMachineOf } from './fleet.ts'
import { addressesOf, initialisation, labelCorrections } from './initialise.ts'
import type { Inquiries } from './inquiries.ts'

/** Keeps each pool's Node true to its machine, from its registration until the machine is gone. */
export class NodeController implements Controller {
  readonly name = 'nodes'
  readonly #context: Context
  readonly #inquiries: Inquiries

  constructor(context: Context, inquiries: Inquiries) {
    this.#context = context
    this.#inquiries = inquiries
  }

  watch(queue: WorkQueue): void {
    const { cluster, ledger } = this.#context
    cluster.nodes.subscribe(({ name }) => queue.add(name))
    ledger.rows.subscribe((row) => {
      if (row.kind === 'machine' || row.kind === 'route') queue.add(row.name)
    })
  }

  subjectsOf(name: string): (KubeObject | undefined)[] {
    return [this.#context.cluster.nodes.get(name)]
  }

  async reconcile(name: string): Promise<Outcome> {
    const { cluster, kube, ledger } = this.#context
    const seen = cluster.nodes.get(name)
    if (!seen) return SETTLED
    const found = poolMachineOf(ledger, seen)
    if (!found) return bury(seen, this.#context)
    const { machine } = found
    if (!machine.state) return SETTLED
    // The finalizer is all that will mark the Node as ours once its machine has left the ledger.
    const node = seen.deletedAt ? seen : await kube.addFinalizer(seen, MACHINE_FINALIZER)
    if (machine.phase === 'lost') return bury(node, this.#context)
    if (!isWanted(machine)) return SETTLED

    const route = await this.#route(node, machine)
    if (isInitialised(node)) await this.#follow(node, machine, machine.state)
    else if (route.ready) await this.#initialise(node, found, machine.state)
    return node.ready === 'True' ? route.outcome : this.#inquiries.askAfter(machine)
  }

  async #route(node: Node, machine: Machine): Promise<{ ready: boolean; outcome: Outcome }> {
    const { events, ledger, orders, signal } = this.#context
    const { attached, podCidr } = ledger.cluster()?.spec ?? {}
    // The cluster's own add-on sees to it.
    if (attached && !podCidr) return { ready: true, outcome: SETTLED }
    if (!node.podCidr) return { ready: false, outcome: SETTLED }
    const former = ledger.named('route', node.name)
    // A Node that has registered anew has a new range, and the old one may be given to another.
    if (former && former.subject?.uid !== node.uid) {
      await ledger.release(former, signal)
      return { ready: false, outcome: SETTLED }
    }
    const spec = { cidr: node.podCidr }
    const route = await orders.place(
      { kind: 'route', name: node.name, parent: machine.key, spec, subject: subjectOf(node) },
      signal,
    )
    if (route.trouble) events.warning(node, 'FailedToCreateRoute', `No route for ${spec.cidr}: ${route.trouble}`)
    return route
  }

  async #initialise(node: Node, found: PoolMachine, machine: MachineState): Promise<void> {
    const { cluster, kube, events, ledger } = this.#context
    const isAwaited = cluster.podsWaiting().length > 0 && !ledger.cluster()?.spec.externalAutoscaler
    const patch = initialisation(node, { ...found, state: machine }, isAwaited)
    if (patch.problem !== undefined) return events.warning(node, 'InitializationFailed', patch.problem)
    await kube.patch(node, patch.value)
    events.normal(node, 'Synced', `Initialised as ${machine.providerId} of pool ${found.pool.name}`)
  }

  async #follow(seen: Node, machine: Machine, state: MachineState): Promise<void> {
    const { kube } = this.#context
    let node = seen
    const addresses = addressesOf(node, state)
    if (!isDeepStrictEqual(addresses, node.addresses))
      node = await kube.patch(node, { status: { addresses } }, '/status')
    const labels = labelCorrections(node, machine)
    if (Object.keys(labels).length > 0) node = await kube.patch(node, { metadata: { labels } })

    const stopped = node.ready !== 'True' && state.status === 'stopped'
    if (stopped === hasTaint(node, SHUTDOWN_TAINT)) return
    const taints = taintsWithout(node, SHUTDOWN_TAINT)
    if (stopped) taints.push({ key: SHUTDOWN_TAINT, effect: 'NoSchedule' })
    await kube.patch(node, { spec: { taints } })
  }
}
