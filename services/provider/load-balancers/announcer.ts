import { isDeepStrictEqual } from 'node:util'
import type { Frontend } from '../../../plugins/sdk/index.ts'
import type { Events } from '../kube/events.ts'
import type { Service } from '../model/service.ts'
import type { Balancer } from './spec.ts'

const UNCHANGED = 'Until then the balancer keeps all its last settings, its source ranges too.'

/** Tells a Service, in events, how each change to its balancer goes. */
export class Announcer {
  readonly #events: Events
  /** The UIDs of the Services that have been told that a change has begun, and not yet that it is done. */
  readonly #ensuring = new Set<string>()

  constructor(events: Events) {
    this.#events = events
  }

  ordering(service: Service, balancer: Balancer | undefined, spec: Balancer['spec']): void {
    const events = this.#events
    const { members } = spec
    const damage = balancer && damageTo(balancer)
    if (damage) events.warning(service, 'RepairingLoadBalancer', damage)
    if (members.length === 0) events.warning(service, 'UnAvailableLoadBalancer', 'There are no nodes to balance over')
    if (!balancer || damage || !isDeepStrictEqual({ ...balancer.spec, members }, spec)) {
      this.#ensuring.add(service.uid)
      events.normal(service, 'EnsuringLoadBalancer', 'Ensuring load balancer')
    } else if (!isDeepStrictEqual(balancer.spec.members, members)) {
      events.normal(service, 'UpdatedLoadBalancer', `Balancing over ${members.length} nodes`)
    }
  }

  refused(service: Service, why: string, hasBalancer: boolean): void {
    this.#events.warning(service, 'SyncLoadBalancerFailed', hasBalancer ? `${why} ${UNCHANGED}` : why)
  }

  /** When the balancer serves what is wanted, it was only a change of members that failed. */
  failed(service: Service, trouble: string, serving: Frontend | undefined, wanted: Frontend): void {
    if (isDeepStrictEqual(serving, wanted)) this.#events.warning(service, 'UpdateLoadBalancerFailed', trouble)
    else this.refused(service, trouble, Boolean(serving))
  }

  ready(service: Service, address: string, isNewAddress: boolean): void {
    if (this.#ensuring.delete(service.uid) || isNewAddress)
      this.#events.normal(service, 'EnsuredLoadBalancer', `The load balancer is at ${address}`)
  }

  forget(uid: string): void {
    this.#ensuring.delete(uid)
  }
}

/** A failure that could pass never ends in `failed`, unless it is the finding of an audit. */
function damageTo({ phase, failure }: Balancer): string | undefined {
  if (phase === 'lost') return 'It was deleted outside Slipway.'
  return phase === 'failed' && failure?.kind === 'transient' ? failure.message : undefined
}
