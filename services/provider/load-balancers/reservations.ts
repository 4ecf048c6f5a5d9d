import type { Resource } from '../../../plugins/sdk/index.ts'
import { addressName } from '../../client/cluster-names.ts'
import type { Context } from '../context.ts'
import type { Progress } from '../ledger/orders.ts'
import type { Service } from '../model/service.ts'
import { SETTLED } from '../runtime/work-queue.ts'
import { type Balancer, wantsBalancer, wishOf } from './spec.ts'

type Claimant = { service: Service; balancer: Balancer | undefined; network: string; internal: boolean }

/** Has the named address reserved for a Service. Names are by namespace, so that none can take over another's. */
export async function reserve(name: string, claimant: Claimant, context: Context): Promise<Progress<'address'>> {
  const { ledger, orders, signal } = context
  const { service, balancer, network, internal } = claimant
  const rowName = addressName(service.namespace, name)
  const known = ledger.named('address', rowName)
  const trouble = known && obstacleTo(known, claimant, context)
  if (trouble) return { ready: false, outcome: SETTLED, trouble: `The reserved address ${name} ${trouble}` }
  if (known) return orders.revise(known, known.spec, signal)

  const hasOneToKeep = balancer && !balancer.spec.reservation && (balancer.spec.internal ?? false) === internal
  const spec = { internal, ...(hasOneToKeep && { balancer: balancer.key }) }
  const subject = { kind: 'Address', namespace: service.namespace ?? '', name, uid: rowName }
  return orders.place<'address'>({ kind: 'address', name: rowName, parent: network, spec, subject }, signal)
}

function obstacleTo(address: Resource<'address'>, claimant: Claimant, context: Context): string | undefined {
  if (address.spec.internal !== claimant.internal) {
    return `is ${address.spec.internal ? 'internal' : 'public'}, and this balancer is not. Choose another name.`
  }
  if (address.parent !== claimant.network) return 'is in another network. Choose another name.'
  const rival = rivalFor(address, claimant.service, context)
  return rival && `is in use by Service ${rival}. This one gets it when that has let go of it.`
}

/** Of several that wait for a free address, the first by name has it, so that only that one gives up its present one. */
function rivalFor(
  { key, parent, spec, state, subject }: Resource<'address'>,
  service: Service,
  { cluster, ledger }: Context,
): string | undefined {
  const holder = ledger
    .all('load_balancer')
    .find(
      (balancer) =>
        balancer.spec.reservation === key ||
        (state && balancer.state?.address === state.address && balancer.parent === parent),
    )
  if (holder) return holder.subject?.uid === service.uid ? undefined : holder.subject?.name
  const asksToo = (other: Service): boolean => {
    const wish =
      other.namespace === service.namespace &&
      other.name < service.name &&
      wantsBalancer(other, ledger) &&
      wishOf(other)
    return Boolean(
      wish &&
        wish.problem === undefined &&
        wish.value.addressName === subject?.name &&
        (wish.value.frontend.internal ?? false) === spec.internal,
    )
  }
  return cluster.services.all().find(asksToo)?.name
}
