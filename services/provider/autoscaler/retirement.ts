import type { Context, Controller } from '../context.ts'
import { type KubeObject, keyOf } from '../kube/objects.ts'
import { isWanted } from '../ledger/orders.ts'
import { lastResorts } from '../load-balancers/members.ts'
import { hasTaint, isLeaving, leavingSince, NODE, type Node } from '../model/node.ts'
import { POD, type Pod, UNFINISHED } from '../model/workloads.ts'
import { LEAVING_TAINT } from '../names.ts'
import {
  boundsOf,
  isStarting,
  isStaying,
  type Machine,
  nodeOf,
  type PoolMachine,
  poolMachineOf,
} from '../nodes/fleet.ts'
import { dismiss, reinstate } from '../nodes/removal.ts'
import { SECOND } from '../runtime/clock.ts'
import { remember } from '../runtime/collections.ts'
import { Outdated } from '../runtime/errors.ts'
import { type Outcome, SETTLED, type WorkQueue, wait } from '../runtime/work-queue.ts'
import { circumstancesIn } from './blockers.ts'
import { type Departure, nextStep } from './retirement-steps.ts'

/** For a refused eviction, and for the time limits. */
const RETRY_MS = SECOND

/** Takes a Node that is leaving, by scale-down, repair, an upgrade, deletion or a spot notice, as far as the release of its machine. */
export class RetirementController implements Controller {
  readonly name = 'retirement'
  readonly #context: Context
  /** When each leaving Node was last seen in a balancer. A restart begins the wait for its connections anew. */
  readonly #balancedAt = new Map<string, number>()

  constructor(context: Context) {
    this.#context = context
  }

  watch(queue: WorkQueue): void {
    const { cluster, ledger } = this.#context
    const addIfMarked = (name = ''): void => {
      const node = cluster.nodes.get(name)
      if (node && (isLeaving(node) || node.removal || node.reclaimed)) queue.add(name)
    }
    cluster.nodes.subscribe(({ name }, { after }) => {
      if (!after || !isLeaving(after)) this.#balancedAt.delete(name)
      addIfMarked(name)
    })
    cluster.pods.subscribe(({ nodeName }, { after }) => after || addIfMarked(nodeName))
    cluster.attachments.subscribe(({ nodeName }) => addIfMarked(nodeName))
    ledger.rows.subscribe(({ kind }) => {
      if (['load_balancer', 'pool', 'cluster'].includes(kind))
        for (const { name } of cluster.nodesLeaving()) queue.add(name)
    })
  }

  subjectsOf(name: string): (KubeObject | undefined)[] {
    return [this.#context.cluster.nodes.get(name)]
  }

  async reconcile(name: string): Promise<Outcome> {
    const { cluster, ledger } = this.#context
    const node = cluster.nodes.get(name)
    const found = node && poolMachineOf(ledger, node)
    if (!node || !found || ['lost', 'deleting'].includes(found.machine.phase)) return SETTLED
    if (await this.#dismissIfDoomed(node)) return SETTLED
    // Someone has called the removal off by taking the taint away.
    if (!isLeaving(node) && node.removal) await reinstate(node, this.#context)
    // Cluster Autoscaler sets the same taint, and does its own draining.
    const isOurs = node.removal !== undefined || !ledger.cluster()?.spec.externalAutoscaler
    return isLeaving(node) && isOurs ? this.#advance(node, found) : SETTLED
  }

  /** Starts a removal that nobody can call off. */
  async #dismissIfDoomed(node: Node): Promise<boolean> {
    const underWay = hasTaint(node, LEAVING_TAINT) ? node.removal : undefined
    if (node.reclaimed && underWay !== 'reclaimed') {
      await dismiss(node, 'reclaimed', 'its cloud is taking the spot machine back', this.#context)
      return true
    }
    if (!node.deletedAt || underWay) return false
    // The scheduler does not mind a deletion timestamp, and would put evicted pods straight back.
    await dismiss(node, 'deleted', 'its Node was deleted', this.#context)
    return true
  }

  async #advance(node: Node, found: PoolMachine): Promise<Outcome> {
    const { cluster, events, report } = this.#context
    const step = nextStep(this.#departure(node, found, cluster.podsOn(node.name)))
    switch (step.action) {
      case 'undo':
        await reinstate(node, this.#context)
        events.warning(node, 'ScaleDownFailed', `The node stays, because ${step.reason}`)
        report.decide('keep', node.name, step.reason)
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
    const circumstances = circumstancesIn(this.#context)
    const isSuccessor = (other: Machine): boolean => {
      if (!other.spec.purpose?.replaces.includes(found.machine.key) || !isWanted(other)) return false
      const [joined, pool] = [nodeOf(other, cluster), ledger.get('pool', other.parent)]
      return !joined || !pool || isStarting(joined, { machine: other, pool }, clock.now())
    }
    return {
      ...circumstances,
      node,
      machine: found.machine,
      elapsedMs: circumstances.now - (leavingSince(node) ?? circumstances.now),
      pods,
      attachments: cluster.attachmentsOn(node.name),
      balancers: ledger.all('load_balancer').filter(({ subject }) => {
        const service = subject && cluster.services.get(keyOf(subject))
        return !service || !lastResorts(service, cluster).includes(node)
      }),
      unbalancedMs: this.#unbalancedMs(found.machine),
      successors: ledger
        .all('machine')
        .filter(isSuccessor)
        .map(({ name }) => name),
      standing: this.#standingOf(node, found),
    }
  }

  #unbalancedMs({ key, name }: Machine): number {
    const { ledger, clock } = this.#context
    const isMember = ledger.all('load_balancer').some(({ spec }) => spec.members.some(({ machine }) => machine === key))
    if (isMember) this.#balancedAt.set(name, clock.now())
    return clock.now() - remember(this.#balancedAt, name, () => clock.now())
  }

  #standingOf({ removal }: Node, { machine, pool }: PoolMachine): Departure['standing'] {
    const { cluster, ledger } = this.#context
    const others = ledger.children('machine', pool.key).filter((other) => isStaying(other, cluster))
    const { min, max } = boundsOf(pool)
    if (machine.phase === 'failed' || others.length >= max) return 'surplus'
    if (others.length < min) return 'needed'
    return removal === 'outdated' ? 'surplus' : 'optional'
  }

  async #evict(pod: Pod, node: Node): Promise<void> {
    const { kube, events, ledger } = this.#context
    ledger.assertCurrent()
    const refusal = await kube.evict(pod)
    if (!refusal) events.normal(pod, 'ScaleDown', `Evicted, since node ${node.name} is being removed`)
    else if (refusal.status === 429) {
      events.warning(
        pod,
        'EvictionBlocked',
        `A disruption budget keeps the pod on ${node.name}, which is being removed`,
      )
    } else if (!refusal.isOutdated) events.warning(pod, 'EvictionFailed', refusal.message)
  }

  /** This cannot be undone, so it is decided once more, on what the server says and not the cache. */
  async #release(node: Node): Promise<void> {
    const { kube, ledger, log, signal } = this.#context
    const [pods] = await Promise.all([
      kube.list(POD, { fieldSelector: `spec.nodeName=${node.name},${UNFINISHED}` }),
      kube.confirm(NODE, node, node),
    ])
    const found = poolMachineOf(ledger, node)
    if (!found || nextStep(this.#departure(node, found, pods.items)).action !== 'release') {
      throw new Outdated(`Node ${node.name} has just changed`)
    }
    await ledger.release(found.machine, signal)
    log.info({ machine: node.name }, 'Released the machine of a node that has left')
  }
}
