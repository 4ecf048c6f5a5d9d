// Load balancers and target groups cannot be searched by tag. A name leads to them, and their tags then prove whose.
import type { LoadBalancer, TargetGroup } from '@aws-sdk/client-elastic-load-balancing-v2'
import { tolerate } from '../../kit/refusals.ts'
import { type Owner, PluginError, type ResourceKey } from '../../sdk/index.ts'
import type { Call } from '../account.ts'
import { insist } from '../consistency.ts'
import { NOT_FOUND } from '../errors.ts'
import { isMadeUnder, isOwnedBy, nameOf, type Tagged } from '../tags.ts'

const ARNS_PER_CALL = 20
const PAGE = { PageSize: 400 }

export type Balancer = LoadBalancer & Tagged

/** A name has at most 32 characters. */
export const backendName = ({ id }: ResourceKey, suffix: string): string => `slip-${id}-${suffix}`

export async function ownBalancer(call: Call, key: ResourceKey): Promise<Balancer | undefined> {
  const [balancer] = (await tolerate(NOT_FOUND, searchBalancers(call, { Names: [nameOf(key)] }))) ?? []
  if (!balancer || isMadeUnder(balancer, key)) return balancer
  throw new PluginError('denied', `The load balancer ${nameOf(key)} lacks the tags of this deployment.`)
}

export async function balancerByArn(call: Call, arn: string): Promise<Balancer | undefined> {
  if (!/^arn:.*:loadbalancer\//.test(arn)) return undefined
  return (await tolerate(NOT_FOUND, searchBalancers(call, { LoadBalancerArns: [arn] })))?.[0]
}

export async function balancersOf(call: Call, owner: Owner): Promise<Balancer[]> {
  const isCandidate = ({ LoadBalancerName = '' }: LoadBalancer): boolean =>
    LoadBalancerName.startsWith(nameOf({ id: '' }))
  // One that is deleted between the two calls fails the second.
  const candidates = await insist(call, NOT_FOUND, () => searchBalancers(call, PAGE, isCandidate))
  return candidates.filter((balancer) => isOwnedBy(balancer, owner))
}

/** Those that no listener uses too, which is why the whole account's are read. */
export function ownBackends(call: Call, key: ResourceKey): Promise<TargetGroup[]> {
  return insist(call, NOT_FOUND, async () => {
    const all = await call.elb.list('DescribeTargetGroups', 'TargetGroups', PAGE)
    const named = all.filter(({ TargetGroupName }) => TargetGroupName?.startsWith(backendName(key, '')))
    const tagged = await withTags(call, named, ({ TargetGroupArn }) => TargetGroupArn)
    return tagged.filter((group) => isMadeUnder(group, key))
  })
}

async function searchBalancers(
  call: Call,
  query: { Names?: string[]; LoadBalancerArns?: string[]; PageSize?: number },
  isCandidate: (balancer: LoadBalancer) => boolean = () => true,
): Promise<Balancer[]> {
  const balancers = await call.elb.list('DescribeLoadBalancers', 'LoadBalancers', query)
  return withTags(call, balancers.filter(isCandidate), ({ LoadBalancerArn }) => LoadBalancerArn)
}

async function withTags<Thing>(
  call: Call,
  things: Thing[],
  arnOf: (thing: Thing) => string | undefined,
): Promise<(Thing & Tagged)[]> {
  const tags = new Map<string | undefined, Tagged['Tags']>()
  for (let start = 0; start < things.length; start += ARNS_PER_CALL) {
    const ResourceArns = things.slice(start, start + ARNS_PER_CALL).flatMap((thing) => arnOf(thing) ?? [])
    const { TagDescriptions = [] } = await call.elb.send('DescribeTags', { ResourceArns })
    for (const { ResourceArn, Tags } of TagDescriptions) tags.set(ResourceArn, Tags)
  }
  return things.map((thing) => ({ ...thing, Tags: tags.get(arnOf(thing)) }))
}
