import type { Filter, IpPermission, SecurityGroup } from '@aws-sdk/client-ec2'
import { tolerate } from '../kit/refusals.ts'
import type { ResourceKey } from '../sdk/index.ts'
import type { Call } from './account.ts'
import { insist, waitFor } from './consistency.ts'
import { IN_USE, NOT_FOUND } from './errors.ts'
import { exactly, type Marks, nameOf, tagging } from './tags.ts'

export const EVERY_PROTOCOL = '-1'

/** What one source may send in. The source is a range, or the id of a security group. */
export type Rule = { protocol: string; from?: number; to?: number; source: string }

export const isGroupId = (id: string): boolean => id.startsWith('sg-')

export function searchGroups(call: Call, Filters: Filter[]): Promise<SecurityGroup[]> {
  return call.ec2.list('DescribeSecurityGroups', 'SecurityGroups', { Filters })
}

/** A VPC takes a name only once, so a key never has two. It returns once the group shows. */
export async function createGroup(call: Call, key: ResourceKey, vpc: string, marks: Marks): Promise<SecurityGroup> {
  const { GroupId = '' } = await call.ec2.send('CreateSecurityGroup', {
    VpcId: vpc,
    GroupName: nameOf(key),
    Description: 'Managed by Slipway',
    TagSpecifications: tagging(call, 'security-group', key, marks),
  })
  return waitFor(call, `${GroupId} to show`, async () => (await searchGroups(call, [exactly('group-id', GroupId)]))[0])
}

/** The network interfaces that used a group outlast their machine or balancer. */
export async function deleteGroup(call: Call, GroupId: string | undefined, polls?: number): Promise<void> {
  await insist(call, IN_USE, () => tolerate(NOT_FOUND, call.ec2.send('DeleteSecurityGroup', { GroupId })), polls)
}

export function rulesOf({ IpPermissions = [] }: SecurityGroup): Rule[] {
  return IpPermissions.flatMap(({ IpProtocol: protocol = '', FromPort, ToPort, IpRanges, UserIdGroupPairs }) => {
    const ports = protocol !== EVERY_PROTOCOL && { from: FromPort ?? -1, to: ToPort ?? -1 }
    const ranges = IpRanges?.map(({ CidrIp }) => CidrIp) ?? []
    const groups = UserIdGroupPairs?.map(({ GroupId }) => GroupId) ?? []
    return [...ranges, ...groups].map((source = '') => ({ protocol, ...ports, source }))
  })
}

/** Those of the rules that are not among the others, each once. */
export function without(rules: Rule[], others: Rule[]): Rule[] {
  const textOf = ({ protocol, from, to, source }: Rule): string => [protocol, from, to, source].join(' ')
  const rest = new Map(rules.map((rule) => [textOf(rule), rule]))
  for (const other of others) rest.delete(textOf(other))
  return [...rest.values()]
}

export async function allow(call: Call, { GroupId }: SecurityGroup, rules: Rule[]): Promise<void> {
  if (rules.length === 0) return
  await call.ec2.send('AuthorizeSecurityGroupIngress', { GroupId, IpPermissions: rules.map(permissionOf) })
}

export async function revoke(call: Call, { GroupId }: SecurityGroup, rules: Rule[]): Promise<void> {
  if (rules.length === 0) return
  await call.ec2.send('RevokeSecurityGroupIngress', { GroupId, IpPermissions: rules.map(permissionOf) })
}

function permissionOf({ protocol, from, to, source }: Rule): IpPermission {
  const sender = isGroupId(source) ? { UserIdGroupPairs: [{ GroupId: source }] } : { IpRanges: [{ CidrIp: source }] }
  return { IpProtocol: protocol, FromPort: from, ToPort: to, ...sender }
}
