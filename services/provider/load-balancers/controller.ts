import { isIP } from 'node:net'
import { isDeepStrictEqual } from 'node:util'
import type { Frontend } from '../../../plugins/sdk/index.ts'
import { balancerName } from '../../client/cluster-names.ts'
import type { Context, Controller } from '../context.ts'
import { type KubeObject, finalizersWithout } from '../kube/objects.ts'
import { subjectOf } from '../ledger/orders.ts'
import { SERVICE, type Service } from '../model/service.ts'
import { Outdated } from '../runtime/errors.ts'
import type { Lookup } from '../runtime/store.ts'
import { type Outcome, SETTLED, type WorkQueue } from '../runtime/work-queue.ts'
import { ADDRESS, warningAboutOthers } from './annotations.ts'
import { Announcer } from './announcer.ts'
import { Members } from './members.ts'
import { networkFor } from './networks.ts'
import { reserve } from './reservations.ts'
import { type Balancer, finalizerIn, isHeld, type Wish, wantsBalancer, wishOf } from './spec.ts'

type Case = { service: Service; balancer: Balancer | undefined; network: string }

/** Gives each Service of type LoadBalancer a balancer. Its key is the Service's UID, never its name. */
export class BalancerController implements Controller {
  readonly name = 'load-balancers'
  readonly #context: Context
  readonly #members: Members
  readonly #byUid: Lookup<Service>
  readonly #announcer: Announcer

  constructor(context: Context) {
    this.#context = context
    this.#members = new Members(context)
    this.#announcer = new Announcer(context.events)
    this.#byUid = context.cluster.services.index((service) => service.uid)
  }

  watch(queue: WorkQueue): void {
    const { cluster, ledger } = this.#context
    const add = (services: Service[]): void => {
      for (const { uid } of services) queue.add(uid)
    }
    const balanced = cluster.services.subset(({ spec }) => spec !== undefined)
    const reserving = cluster.services.index(({ namespace, annotations }) => annotations[ADDRESS] && namespace)
    const local = cluster.services.index(({ namespace, spec }) => (spec?.healthCheckNodePort ? namespace : undefined))
    cluster.services.subscribe(({ uid, namespace = '' }, { before }) => {
      queue.add(uid)
      if (before?.annotations[ADDRESS]) add(reserving(namespace))
    })
    this.#members.onChange(() => add(balanced()))
    cluster.pods.subscribe(({ namespace = '' }, { before, after }) => {
      const isNews = before?.readySince !== after?.readySince || !after || before?.deletedAt !== after?.deletedAt
      if (isNews && cluster.nodesLeaving().length > 0) add(local(namespace))
    })
    ledger.rows.subscribe(({ kind, subject }, { after }) => {
      // Its settings say whether a Service with no class is ours.
      if (kind === 'cluster') add(balanced())
      if (kind === 'load_balancer' && subject) queue.add(subject.uid)
      if (kind === 'address' || (kind === 'load_balancer' && !after)) add(reserving(subject?.namespace ?? ''))
    })
  }

  subjectsOf(uid: string): (KubeObject | undefined)[] {
    return this.#byUid(uid)
  }

  async reconcile(uid: string): Promise<Outcome> {
    const [service] = this.#byUid(uid)
    const { ledger } = this.#context
    const balancer = ledger.named('load_balancer', balancerName(uid))
    if (service && wantsBalancer(service, ledger) && balancer?.phase !== 'deleting')
      return this.#ensure(service, balancer)
    this.#announcer.forget(uid)
    if (balancer) await this.#release(balancer, service)
    else if (service && isHeld(service, ledger)) await this.#letGo(service)
    return SETTLED
  }

  async #ensure(seen: Service, balancer: Balancer | undefined): Promise<Outcome> {
    const { kube, events, ledger } = this.#context
    const warning = warningAboutOthers(seen.annotations)
    if (warning) events.warning(seen, 'IgnoredAnnotation', warning)
    const wish = wishOf(seen)
    const asItIs = { service: seen, balancer, network: balancer?.parent ?? '' }
    if (wish.problem !== undefined) return this.#keepAsItIs(asItIs, wish.problem)
    const network = networkFor(wish.value.cloud, balancer, ledger)
    if (network.problem !== undefined) return this.#keepAsItIs(asItIs, network.problem)
    const service = await kube.addFinalizer(seen, finalizerIn(ledger), '/status')
    if (!balancer || balancer.parent === network.value) {
      return this.#grant({ service, balancer, network: network.value }, wish.value)
    }
    const reserved = balancer.spec.reservation && wish.value.addressName !== undefined
    if (reserved)
      return this.#keepAsItIs(
        { ...asItIs, service },
        `A reserved address cannot move to another cloud. Remove ${ADDRESS}.`,
      )
    await this.#replace(service, balancer)
    return SETTLED
  }

  /** After a bad edit, the balancer keeps its last good settings and still follows the nodes. */
  async #keepAsItIs(given: Case, why: string | undefined): Promise<Outcome> {
    if (why) this.#announcer.refused(given.service, why, given.balancer !== undefined)
    if (!given.balancer) return SETTLED
    const { members: _members, ...frontend } = given.balancer.spec
    return this.#serve(given, frontend)
  }

  async #grant(given: Case, { frontend, addressName }: Wish): Promise<Outcome> {
    const { balancer } = given
    const internal = frontend.internal ?? false
    const reserved =
      addressName === undefined ? undefined : await reserve(addressName, { ...given, internal }, this.#context)
    if (reserved && !reserved.ready) {
      const outcome = await this.#keepAsItIs(given, reserved.trouble)
      return outcome.kind === 'wait' ? outcome : reserved.outcome
    }
    const wanted = { ...frontend, ...(reserved && { reservation: reserved.key }) }
    if (!balancer || keepsItsAddress(balancer, wanted, reserved?.state.address)) return this.#serve(given, wanted)
    await this.#replace(given.service, balancer)
    return SETTLED
  }

  async #serve({ service, balancer, network }: Case, frontend: Frontend): Promise<Outcome> {
    const { orders, signal } = this.#context
    const spec = { ...frontend, members: this.#members.of(service, network) }
    this.#announcer.ordering(service, balancer, spec)
    const name = balancerName(service.uid)
    const order = { kind: 'load_balancer', name, parent: network, spec, subject: subjectOf(service) } as const
    const progress = await orders.place<'load_balancer'>(order, signal)
    if (progress.trouble) this.#announcer.failed(service, progress.trouble, balancer?.state?.serving, frontend)
    if (progress.ready) await this.#publish(service, progress.state)
    return progress.outcome
  }

  async #publish(service: Service, { address, passthrough }: NonNullable<Balancer['state']>): Promise<void> {
    const { kube } = this.#context
    // Where traffic arrives at a node port, kube-proxy is not to claim the balancer's address.
    const ingress = [isIP(address) ? { ip: address, ipMode: passthrough ? 'VIP' : 'Proxy' } : { hostname: address }]
    const isNew = !isDeepStrictEqual(service.ingress, ingress)
    if (isNew) await kube.patch(service, { status: { loadBalancer: { ingress } } }, '/status')
    this.#announcer.ready(service, address, isNew)
  }

  /** The next is made once this one is gone. The patch also shows that the Service is as the cache has it. */
  async #replace(service: Service, balancer: Balancer): Promise<void> {
    const { kube, events, ledger, signal } = this.#context
    await kube.patch(service, { status: { loadBalancer: { ingress: null } } }, '/status')
    events.normal(service, 'DeletingLoadBalancer', 'Replacing the load balancer, since it is to have another address')
    await ledger.release(balancer, signal)
  }

  async #release(balancer: Balancer, service: Service | undefined): Promise<void> {
    const { kube, events, ledger, signal } = this.#context
    if (balancer.phase === 'deleting') {
      if (service && balancer.failure) events.warning(service, 'DeleteLoadBalancerFailed', balancer.failure.message)
      return
    }
    // An address cannot be had back, so the server is asked, and not the cache.
    const latest = balancer.subject && (await kube.get(SERVICE, balancer.subject))
    if (latest && latest.uid === balancer.subject?.uid && wantsBalancer(latest, ledger)) {
      throw new Outdated(`Service ${latest.name} has just changed`)
    }
    if (service) events.normal(service, 'DeletingLoadBalancer', 'Deleting load balancer')
    await ledger.release(balancer, signal)
  }

  async #letGo(service: Service): Promise<void> {
    const { kube, events, ledger } = this.#context
    const metadata = { finalizers: finalizersWithout(service, finalizerIn(ledger)) }
    await kube.patch(service, { metadata, status: { loadBalancer: { ingress: null } } }, '/status')
    events.normal(service, 'DeletedLoadBalancer', 'Deleted load balancer')
  }
}

function keepsItsAddress({ spec, state }: Balancer, wanted: Frontend, reserved: string | undefined): boolean {
  if ((spec.internal ?? false) !== (wanted.internal ?? false)) return false
  return spec.reservation === wanted.reservation || (!spec.reservation && reserved === state?.address)
}
