// Tries the credential's permissions: by reading, and by dry runs, which only EC2 has.
import type * as Ec2 from '@aws-sdk/client-ec2'
import type { Findings } from '../../kit/findings.ts'
import { CodedError } from '../../kit/refusals.ts'
import type { PluginError, ResourceKey } from '../../sdk/index.ts'
import type { Call } from '../account.ts'
import { isOutage } from '../errors.ts'
import type { Action, Input } from '../service.ts'
import { type Role, tagging } from '../tags.ts'

type Sdk = typeof Ec2
type Trials = { [Name in Action<Sdk>]?: Input<Sdk, Name> }

/** For the tags of a dry run, since a policy may depend on them. */
export const TRIAL_KEY: ResourceKey = { id: 'check', owner: { manager: 'check', deployment: 'check' } }

const READS: Trials = {
  DescribeAddresses: {},
  DescribeInstances: {},
  DescribeInternetGateways: {},
  DescribeRouteTables: {},
  DescribeSecurityGroups: {},
  DescribeSnapshots: {},
  DescribeSubnets: {},
  DescribeVolumes: {},
  DescribeVolumesModifications: {},
  DescribeVpcs: {},
}

const unmade = (kind: string): string => `${kind}-0123456789abcdef0`

const [VpcId, InstanceId, VolumeId] = [unmade('vpc'), unmade('i'), unmade('vol')]
const route = { RouteTableId: unmade('rtb'), DestinationCidrBlock: '192.0.2.0/24', InstanceId }
const rule = { GroupId: unmade('sg'), IpProtocol: '-1', CidrIp: '192.0.2.0/24' }

/** These act on things that do not exist yet. */
const LATER_CHANGES: Trials = {
  CreateSubnet: { VpcId, CidrBlock: '10.0.0.0/24' },
  CreateSecurityGroup: { VpcId, GroupName: 'slipway-check', Description: 'check' },
  CreateRouteTable: { VpcId },
  AssociateRouteTable: { RouteTableId: route.RouteTableId, SubnetId: unmade('subnet') },
  CreateRoute: route,
  ReplaceRoute: route,
  DeleteRoute: route,
  AuthorizeSecurityGroupIngress: rule,
  RevokeSecurityGroupIngress: rule,
  ModifyInstanceAttribute: { InstanceId, SourceDestCheck: { Value: false } },
  StartInstances: { InstanceIds: [InstanceId] },
  AttachVolume: { VolumeId, InstanceId, Device: '/dev/xvdaa' },
  DetachVolume: { VolumeId, InstanceId },
  ModifyVolume: { VolumeId, Size: 2 },
  CreateSnapshot: { VolumeId },
}

export async function checkPermissions(
  call: Call,
  findings: Findings,
  needs: { vpc: boolean; zone: string },
): Promise<void> {
  const tagged = (type: Ec2.ResourceType, role: Role): { TagSpecifications: Ec2.TagSpecification[] } => ({
    TagSpecifications: tagging(call, type, TRIAL_KEY, { role }),
  })
  const creations: Trials = {
    CreateVolume: {
      AvailabilityZone: needs.zone,
      Size: 1,
      VolumeType: 'gp3',
      Encrypted: true,
      ...tagged('volume', 'volume'),
    },
    ...(needs.vpc && {
      CreateVpc: { CidrBlock: '10.0.0.0/16', ...tagged('vpc', 'network') },
      CreateInternetGateway: tagged('internet-gateway', 'network-part'),
    }),
  }
  for (const { message } of await denialsOf(call, { ...READS, ...creations })) findings.add('denied', message)
  await findings.attempt(() => call.elb.send('DescribeLoadBalancers', { PageSize: 1 }))
  await findings.attempt(() => call.elb.send('DescribeTargetGroups', { PageSize: 1 }))

  // A policy that allows these only on Slipway's own resources denies them here too, so this is no reason to refuse.
  const doubts = await denialsOf(call, LATER_CHANGES)
  for (const { message } of doubts) call.host.progress(`${message} It will be needed on what Slipway makes.`)
}

/** What AWS would have refused the call with. A permission is tested before much else, but not before all else. */
export async function dryRun<Name extends Action<Sdk>>(
  call: Call,
  action: Name,
  input: Input<Sdk, Name>,
): Promise<PluginError | undefined> {
  try {
    await call.ec2.send(action, { ...(input as object), DryRun: true } as Input<Sdk, Name>)
    return undefined
  } catch (error) {
    if (!(error instanceof CodedError) || isOutage(error)) throw error
    return error.code === 'DryRunOperation' ? undefined : error
  }
}

async function denialsOf(call: Call, trials: Trials): Promise<PluginError[]> {
  const denials: PluginError[] = []
  for (const [action, input] of Object.entries(trials)) {
    const refusal = await dryRun(call, action as Action<Sdk>, input as never)
    if (refusal?.kind === 'denied') denials.push(refusal)
  }
  return denials
}
