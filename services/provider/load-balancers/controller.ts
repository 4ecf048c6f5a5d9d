import { isIP } from 'node:net'
import { isDeepStrictEqual } from 'node:util'
import type { Resource } from '../../../plugins/sdk/index.ts'
import type { Context, Controller } from '../context.ts'
import { finalizersWithout } from '../kube/objects.ts'
import { isWanted, subjectOf } from '../ledger/orders.ts'
import { SERVICE, type Service } from '../model/service.ts'
import { BALANCER_FINALIZER } from '../names.ts'
import { poolMachineOf } from '../nodes/fleet.ts'
import { Outdated } from '../runtime/errors.ts'
import type { Lookup } from '../runtime/store.ts'
import { type Outcome, SETTLED, type WorkQueue } from '../runtime/work-queue.ts'
import { type BalancerSpec, frontendOf, isForeign, isMember, wantsBalancer } from './spec.ts'

type Balancer = Resource<'load_balancer'>

/** Gives each Service of type LoadBalancer a balancer. Its key is the Service's UID, never its name. */
export class BalancerController implements Controller {
  readonly name = 'load-balancers'
  readonly #context: Context
  readonly #byUid: Lookup<Service>

  constructor(context: Context) {
    this.#context = context
    this.#byUid = context.cluster.services.index((service) => service.uid)
  }

  watch(queue: WorkQueue): void {
    const { cluster, ledger } = this.#context
    const balanced = cluster.services.index((service) => (wantsBalancer(service) ? 'balanced' : undefined))
    const addAll = (): void => {
      for (const { uid } of balanced('balanced')) queue.add(uid)
    }
    cluster.services.subscribe((service, { before }) => {
      // A list after a broken watch can show a new Service in the place of an old one.
      for (const { uid } of [service, before ?? service]) queue.add(uid)
    })
    cluster.nodes.subscribe((_, { before, after }) => {
      if ((before && isMember(before)) !== (after && isMember(after))) addAll()
    })
    ledger.rows.subscribe(({ kind, subject }) => {
      if (kind === 'load_balancer' && subject) queue.add(subject.uid)
      if (kind === 'machine' || kind === 'pool') addAll()
    })
  }

  async reconcile(uid: string): Promise<Outcome> {
    const [service] = this.#byUid(uid)
    const balancer = this.#context.ledger.named('load_balancer', nameFor(uid))
    if (service && wantsBalancer(service)) return this.#ensure(service, balancer)
    if (balancer) await this.#release(balancer, service)
    else if (service && !isForeign(service)) await this.#letGo(service)
    return SETTLED
  }

  async #ensure(seen: Service, balancer: Balancer | undefined): Promise<Outcome> {
    const { kube, events, orders, signal } = this.#context
    const fail = (why: string): void => events.warning(seen, 'SyncLoadBalancerFailed', why)
    const asked = frontendOf(seen)
    if (asked.problem !== undefined) fail(asked.problem)
    // After a bad edit, the balancer keeps its last good settings and still follows the nodes.
    const frontend = asked.problem === undefined ? asked.value : balancer?.spec
    if (!frontend) return SETTLED
    const parent = balancer?.parent ?? this.#homeNetwork()
    if (!parent) {
      fail('The cluster has no node pool, so there is no network to put a balancer in. Add one to its blueprint.')
      return SETTLED
    }

    const service = await kube.addFinalizer(seen, BALANCER_FINALIZER, '/status')
    const spec = { ...frontend, members: this.#membersIn(parent) }
    if (spec.members.length === 0)
      events.warning(service, 'UnAvailableLoadBalancer', 'There are no nodes to balance over')
    if (!balancer) events.normal(service, 'EnsuringLoadBalancer', 'Ensuring load balancer')
    else if (!isDeepStrictEqual(balancer.spec.members, spec.members)) {
      events.normal(service, 'UpdatedLoadBalancer', `Balancing over ${spec.members.length} nodes`)
    }
    const order = {
      kind: 'load_balancer',
      name: nameFor(service.uid),
      parent,
      spec,
      subject: subjectOf(service),
    } as const
    const progress = await orders.place<'load_balancer'>(order, signal)
    if (!progress.ready) {
      if (progress.trouble) fail(progress.trouble)
      return progress.outcome
    }
    await this.#publish(service, progress.state.address)
    return SETTLED
  }

  async #publish(service: Service, address: string): Promise<void> {
    const { kube, events } = this.#context
    // Traffic arrives at a node port, so kube-proxy is not to claim the balancer's address.
    const ingress = [isIP(address) ? { ip: address, ipMode: 'Proxy' } : { hostname: address }]
    if (isDeepStrictEqual(service.ingress, ingress)) return
    await kube.patch(service, { status: { loadBalancer: { ingress } } }, '/status')
    events.normal(service, 'EnsuredLoadBalancer', `The load balancer is at ${address}`)
  }

  #homeNetwork(): string | null | undefined {
    const pools = this.#context.ledger.all('pool').filter(isWanted)
    return pools.sort((a, b) => (a.name < b.name ? -1 : 1))[0]?.parent
  }

  #membersIn(network: string): BalancerSpec['members'] {
    const { cluster, ledger } = this.#context
    return cluster.nodes
      .all()
      .filter(isMember)
      .flatMap((node) => {
        const { machine, pool } = poolMachineOf(ledger, node) ?? {}
        const isHere = machine?.state && machine.phase !== 'deleting' && pool?.parent === network
        return isHere && machine.state ? [{ machine: machine.key, address: machine.state.privateAddress }] : []
      })
      .sort((a, b) => (a.machine < b.machine ? -1 : 1))
  }

  async #release(balancer: Balancer, service: Service | undefined): Promise<void> {
    const { kube, events, ledger, signal } = this.#context
    if (balancer.phase === 'deleting') {
      if (service && balancer.failure) events.warning(service, 'DeleteLoadBalancerFailed', balancer.failure.message)
      return
    }
    // An address cannot be had back, so the server is asked, and not the cache.
    const latest = balancer.subject && (await kube.get(SERVICE, balancer.subject))
    if (latest && latest.uid === balancer.subject?.uid && wantsBalancer(latest)) {
      throw new Outdated(`Service ${latest.name} has just changed`)
    }
    if (service) events.normal(service, 'DeletingLoadBalancer', 'Deleting load balancer')
    await ledger.release(balancer, signal)
  }

  async #letGo(service: Service): Promise<void> {
    const { kube, events } = this.#context
    if (!service.finalizers.includes(BALANCER_FINALIZER)) return
    const metadata = { finalizers: finalizersWithout(service, BALANCER_FINALIZER) }
    await kube.patch(service, { metadata, status: { loadBalancer: { ingress: null } } }, '/status')
    events.normal(service, 'DeletedLoadBalancer', 'Deleted load balancer')
  }
}

function nameFor(uid: string): string {
  return `lb-${uid}`
}
