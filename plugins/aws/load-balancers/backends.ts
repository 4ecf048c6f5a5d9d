import type { TargetGroup } from '@aws-sdk/client-elastic-load-balancing-v2'
import { tolerate } from '../../kit/refusals.ts'
import type { Call } from '../account.ts'
import { insist } from '../consistency.ts'
import { IN_USE, NOT_FOUND } from '../errors.ts'
import { lookUpInstance, stateOf } from '../machines/instances.ts'
import { tagsFor } from '../tags.ts'
import { backendName } from './look-up.ts'
import type { Backend, Probe } from './shape.ts'
import { type Survey, unmet } from './survey.ts'

/** A member is in or out after 20 s. AWS's defaults take a minute to drop one, and longer to take it back. */
const PACE = {
  HealthCheckIntervalSeconds: 10,
  HealthCheckTimeoutSeconds: 5,
  HealthyThresholdCount: 2,
  UnhealthyThresholdCount: 2,
}

/** Answers with the ARN of the target group. */
export async function surveyBackend(survey: Survey, backend: Backend, present: TargetGroup[]): Promise<string> {
  const { call, key, mend } = survey
  const found = present.find(({ TargetGroupName }) => TargetGroupName === backendName(key, backend.suffix))
  const { TargetGroupArn = '' } = found ?? (await mend('a target group is gone', () => create(survey, backend)))
  if (found && !probes(found, backend.probe)) {
    const change = { TargetGroupArn, ...healthCheckOf(backend.probe) }
    await mend('its health check was changed', () => call.elb.send('ModifyTargetGroup', change))
  }
  const settings = found && (await call.elb.send('DescribeTargetGroupAttributes', { TargetGroupArn }))
  const Attributes = unmet(backend.attributes, settings?.Attributes)
  if (Attributes.length > 0) {
    await mend(`its attribute ${Attributes[0]?.Key} was changed`, () =>
      call.elb.send('ModifyTargetGroupAttributes', { TargetGroupArn, Attributes }),
    )
  }
  await surveyMembers(survey, TargetGroupArn, backend.port)
  return TargetGroupArn
}

export async function deleteBackend(call: Call, { TargetGroupArn }: TargetGroup): Promise<void> {
  await insist(call, IN_USE, () => tolerate(NOT_FOUND, call.elb.send('DeleteTargetGroup', { TargetGroupArn })))
}

async function create({ call, key, ground }: Survey, { suffix, protocol, port, probe }: Backend): Promise<TargetGroup> {
  const Name = backendName(key, suffix)
  const { TargetGroups = [] } = await call.elb.send('CreateTargetGroup', {
    Name,
    VpcId: ground.vpc,
    TargetType: 'instance',
    Protocol: protocol,
    Port: port,
    ...healthCheckOf(probe),
    Tags: tagsFor(call, key, { role: 'load-balancer', name: Name }),
  })
  return TargetGroups[0] ?? {}
}

function healthCheckOf(probe: Probe): Probe & typeof PACE & { Matcher?: { HttpCode: string } } {
  return { ...probe, ...PACE, ...(probe.HealthCheckProtocol === 'HTTP' && { Matcher: { HttpCode: '200-399' } }) }
}

function probes(group: TargetGroup, probe: Probe): boolean {
  return Object.entries(probe).every(([field, value]) => group[field as keyof Probe] === value)
}

async function surveyMembers({ call, key, spec, mend }: Survey, TargetGroupArn: string, Port: number): Promise<void> {
  const { TargetHealthDescriptions = [] } = await call.elb.send('DescribeTargetHealth', { TargetGroupArn })
  const serving = TargetHealthDescriptions.filter(({ TargetHealth }) => TargetHealth?.State !== 'draining')
  const targets = serving.flatMap(({ Target }) => Target ?? [])
  const wanted = new Set(spec.members.map(({ machine }) => machine))

  // AWS refuses the whole list for one machine that is not running.
  const absent = [...wanted].filter((machine) => !targets.some(({ Id }) => Id === machine))
  const instances = await Promise.all(absent.map((machine) => lookUpInstance(call, key.owner, machine)))
  const joining = absent.filter((_, index) => stateOf(instances[index]) === 'running').map((Id) => ({ Id, Port }))
  if (joining.length > 0) {
    await mend('a member was taken out', () => call.elb.send('RegisterTargets', { TargetGroupArn, Targets: joining }))
  }
  const leaving = targets.filter(({ Id = '' }) => !wanted.has(Id)).map(({ Id, Port }) => ({ Id, Port }))
  if (leaving.length > 0) {
    await mend('a member was added', () => call.elb.send('DeregisterTargets', { TargetGroupArn, Targets: leaving }))
  }
}
