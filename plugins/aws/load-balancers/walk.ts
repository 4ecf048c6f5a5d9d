import type { SubnetMapping } from '@aws-sdk/client-elastic-load-balancing-v2'
import type { LoadBalancerSpec, ResourceKey } from '../../sdk/index.ts'
import type { Call } from '../account.ts'
import { groundOf } from '../networks/parts.ts'
import { checkUnchanged, refuseToReplace } from '../resources.ts'
import { nameOf, tagOf, tagsFor } from '../tags.ts'
import { type Reservation, reservationOf } from './addresses.ts'
import { deleteBackend, surveyBackend } from './backends.ts'
import { surveyFirewall } from './firewall.ts'
import { surveyFrontends } from './frontends.ts'
import { type Balancer, ownBackends, ownBalancer } from './look-up.ts'
import { shapeOf } from './shape.ts'
import { type Survey, unmet } from './survey.ts'

/** Otherwise an address serves only the members in its own zone. */
const ATTRIBUTES = { 'load_balancing.cross_zone.enabled': 'true' }

/** Holds each part of a balancer to its spec, in the order in which they are made. */
export async function walk(
  call: Call,
  key: ResourceKey,
  spec: LoadBalancerSpec,
  mend: Survey['mend'],
): Promise<Balancer> {
  const shape = shapeOf(spec)
  const found = await ownBalancer(call, key)
  if (found?.LoadBalancerArn !== key.cloudId && key.cloudId) await mend('it is gone', async () => refuseToReplace(key))
  const survey = { call, key, spec, shape, ground: await groundOf(call, spec.network), mend }
  const reservation = spec.reservation === undefined ? undefined : await reservationOf(call, spec.reservation)
  if (found) {
    checkUnchanged('Whether a load balancer is internal', found.Scheme === 'internal', spec.internal ?? false)
    checkUnchanged("A load balancer's reserved address", tagOf(found, 'address'), reservation?.address)
  }

  const group = await surveyFirewall(survey)
  const balancer = found ?? (await mend('it is gone', () => create(survey, group, reservation)))
  const { LoadBalancerArn = '' } = balancer
  await surveySettings(survey, balancer, group, reservation)

  const present = await ownBackends(call, key)
  const backends = new Map<string, string>()
  for (const backend of shape.backends) backends.set(backend.suffix, await surveyBackend(survey, backend, present))
  await surveyFrontends(survey, LoadBalancerArn, backends)
  for (const surplus of present.filter(({ TargetGroupArn = '' }) => ![...backends.values()].includes(TargetGroupArn))) {
    await mend('it has a target group too many', () => deleteBackend(call, surplus))
  }
  return balancer
}

/** A region takes a name only once, and answers a repeated call with the first balancer. */
async function create(survey: Survey, group: string, reservation: Reservation | undefined): Promise<Balancer> {
  const { call, key, spec } = survey
  const Tags = tagsFor(call, key, { role: 'load-balancer', address: reservation?.address })
  const { LoadBalancers = [] } = await call.elb.send('CreateLoadBalancer', {
    Name: nameOf(key),
    Type: 'network',
    Scheme: spec.internal ? 'internal' : 'internet-facing',
    SubnetMappings: mappingsOf(survey, reservation),
    SecurityGroups: [group],
    Tags,
  })
  return { ...LoadBalancers[0], Tags }
}

function mappingsOf({ ground }: Survey, reservation: Reservation | undefined): SubnetMapping[] {
  return [...ground.subnets].map(([zone, SubnetId]) => ({ SubnetId, AllocationId: reservation?.allocations.get(zone) }))
}

async function surveySettings(
  survey: Survey,
  { LoadBalancerArn, SecurityGroups = [], AvailabilityZones = [] }: Balancer,
  group: string,
  reservation: Reservation | undefined,
): Promise<void> {
  const { call, ground, mend } = survey
  if (SecurityGroups.join() !== group) {
    await mend('its security groups were changed', () =>
      call.elb.send('SetSecurityGroups', { LoadBalancerArn, SecurityGroups: [group] }),
    )
  }
  // It sends nothing to members in a zone where it has no subnet.
  if ([...ground.subnets.values()].some((subnet) => !AvailabilityZones.some(({ SubnetId }) => SubnetId === subnet))) {
    await mend("it lacks one of the network's zones", () =>
      call.elb.send('SetSubnets', { LoadBalancerArn, SubnetMappings: mappingsOf(survey, reservation) }),
    )
  }
  const present = await call.elb.send('DescribeLoadBalancerAttributes', { LoadBalancerArn })
  const Attributes = unmet(ATTRIBUTES, present.Attributes)
  if (Attributes.length > 0) {
    await mend('it no longer balances across zones', () =>
      call.elb.send('ModifyLoadBalancerAttributes', { LoadBalancerArn, Attributes }),
    )
  }
}
