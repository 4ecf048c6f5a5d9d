import type { Context, Controller } from '../context.ts'
import { hasTaint, isLeaving, leavingSince, leavingTaint, NODE, type Node, taintsWithout } from '../model/node.ts'
import { POD, type Pod, UNFINISHED } from '../model/workloads.ts'
import { LEAVING_TAINT } from '../names.ts'
import { boundsOf, type PoolMachine, poolMachineOf } from '../nodes/fleet.ts'
import { SECOND } from '../runtime/clock.ts'
import { Outdated } from '../runtime/errors.ts'
import { type Outcome, SETTLED, type WorkQueue, wait } from '../runtime/work-queue.ts'
import { type Departure, nextStep } from './retirement-steps.ts'
import { isStaying } from './survey.ts'

/** For a refused eviction, and for the time limits. */
const RETRY_MS = 3 * SECOND

/** Starts a Node's retirement. The taint is the only record of it, and all that a restarted provider needs. */
export async function dismiss(node: Node, why: string, { kube, events, ledger, clock }: Context): Promise<void> {
  ledger.assertCurrent()
  await kube.patch(node, { spec: { taints: [...node.taints, leavingTaint(clock.now())] } })
  events.normal(node, 'ScaleDown', `Removing the node, ${why}`)
}

/** Takes a Node that is leaving, by scale-down or by deletion, as far as the release of its machine. */
export class RetirementController implements Controller {
  readonly name = 'retirement'
  readonly #context: Context

  constructor(context: Context) {
    this.#context = context
  }

  watch(queue: WorkQueue): void {
    const { cluster, ledger } = this.#context
    const leaving = cluster.nodes.index((node) => (isLeaving(node) ? 'leaving' : undefined))
    const addIfLeaving = (name = ''): void => {
      const node = cluster.nodes.get(name)
      if (node && isLeaving(node)) queue.add(name)
    }
    cluster.nodes.subscribe(({ name }) => addIfLeaving(name))
    cluster.pods.subscribe(({ nodeName }) => addIfLeaving(nodeName))
    cluster.attachments.subscribe(({ nodeName }) => addIfLeaving(nodeName))
    ledger.rows.subscribe(({ kind }) => {
      if (kind === 'load_balancer' || kind === 'pool') for (const { name } of leaving('leaving')) queue.add(name)
    })
  }

  async reconcile(name: string): Promise<Outcome> {
    const { cluster, kube, events, ledger, clock } = this.#context
    const node = cluster.nodes.get(name)
    const found = node && poolMachineOf(ledger, node)
    if (!node || !found || !isLeaving(node) || ['lost', 'deleting'].includes(found.machine.phase)) return SETTLED
    if (!hasTaint(node, LEAVING_TAINT)) {
      // The scheduler does not mind a deletion timestamp, and would put evicted pods straight back.
      await kube.patch(node, { spec: { taints: [...node.taints, leavingTaint(clock.now())] } })
      return SETTLED
    }

    const step = nextStep(this.#departure(node, found, cluster.podsOn(name)))
    switch (step.action) {
      case 'undo':
        await kube.patch(node, { spec: { taints: taintsWithout(node, LEAVING_TAINT) } })
        events.warning(node, 'ScaleDownFailed', `The node stays, because ${step.reason}`)
        return SETTLED
      case 'wait':
        for (const pod of step.evict) await this.#evict(pod, node)
        return wait(RETRY_MS)
      case 'release':
        await this.#release(node)
        return SETTLED
    }
  }

  #departure(node: Node, found: PoolMachine, pods: Pod[]): Departure {
    const { cluster, ledger, clock } = this.#context
    const now = clock.now()
    return {
      node,
      machine: found.machine.key,
      now,
      elapsedMs: now - (leavingSince(node) ?? now),
      pods,
      attachments: cluster.attachmentsOn(node.name),
      volumes: cluster.volumes.all(),
      balancers: ledger.all('load_balancer'),
      standing: this.#standingOf(found),
    }
  }

  #standingOf({ machine, pool }: PoolMachine): Departure['standing'] {
    const others = this.#context.ledger.children('machine', pool.key).filter((other) => isStaying(other, this.#context))
    const { min, max } = boundsOf(pool)
    if (machine.phase === 'failed' || others.length >= max) return 'surplus'
    return others.length < min ? 'needed' : 'spare'
  }

  async #evict(pod: Pod, node: Node): Promise<void> {
    const { kube, events, ledger } = this.#context
    ledger.assertCurrent()
    if (await kube.evict(pod)) events.normal(pod, 'ScaleDown', `Evicted, since node ${node.name} is being removed`)
    else
      events.warning(
        pod,
        'EvictionBlocked',
        `A disruption budget keeps the pod on ${node.name}, which is being removed`,
      )
  }

  /** This cannot be undone, so it is decided once more, on what the server says and not the cache. */
  async #release(node: Node): Promise<void> {
    const { kube, ledger, log, signal } = this.#context
    const [latest, pods] = await Promise.all([
      kube.get(NODE, node),
      kube.list(POD, { fieldSelector: `spec.nodeName=${node.name},${UNFINISHED}` }),
    ])
    const unchanged = latest?.resourceVersion === node.resourceVersion
    const found = poolMachineOf(ledger, node)
    if (!unchanged || !found || nextStep(this.#departure(node, found, pods.items)).action !== 'release') {
      throw new Outdated(`Node ${node.name} has just changed`)
    }
    await ledger.release(found.machine, signal)
    log.info({ machine: node.name }, 'Released the machine of a node that has left')
  }
}
