import { Findings } from '../../kit/findings.ts'
import { tolerate } from '../../kit/refusals.ts'
import { type Demand, type Needs, type NetworkSpec, PluginError } from '../../sdk/index.ts'
import type { Call } from '../account.ts'
import { type Image, resolveImage } from '../catalog/images.ts'
import { machineType } from '../catalog/types.ts'
import { NOT_PERMITTED } from '../errors.ts'
import { checkFit, launchRequest } from '../machines/launch.ts'
import { readNetworkSpec } from '../networks/index.ts'
import { searchSubnets } from '../networks/parts.ts'
import { rangeWithin } from '../networks/ranges.ts'
import { roomIn } from '../networks/roots.ts'
import { wantedZones } from '../networks/zones.ts'
import { exactly } from '../tags.ts'
import { checkPermissions, dryRun, TRIAL_KEY } from './permissions.ts'
import { checkQuotas } from './quotas.ts'

const NOTHING: Needs = { networks: [], machines: [], isUnderWay: false }

type Inspection = { call: Call; findings: Findings; zones: string[] | undefined; subnet: string | undefined }

export async function check(call: Call, needs: Needs = NOTHING): Promise<void> {
  // With a credential that AWS does not accept, nothing else can be learned.
  await tolerate(NOT_PERMITTED, call.ec2.send('DescribeAvailabilityZones', {}))

  const findings = new Findings()
  const zones = await findings.attempt(() => wantedZones(call))
  const vpc = needs.networks.some(({ within }) => within === undefined)
  await checkPermissions(call, findings, { vpc, zone: zones?.[0] ?? `${call.settings.region}a` })

  let subnet: string | undefined
  for (const spec of needs.networks) {
    subnet = (await findings.attempt(() => checkNetwork(call, spec))) ?? subnet
  }
  const machines: Demand[] = []
  for (const demand of needs.machines) {
    const types = await checkDemand({ call, findings, zones, subnet }, demand)
    machines.push({ ...demand, types })
  }
  await findings.attempt(() => checkQuotas(call, findings, { ...needs, machines }))
  findings.throwIfAny()
}

/** Answers with a subnet that a launch can be tried in, if the VPC exists already. */
async function checkNetwork(call: Call, spec: NetworkSpec): Promise<string | undefined> {
  const { within, cidr } = readNetworkSpec(spec)
  if (within === undefined) return undefined
  // Whatever Slipway has made there may be this very network, from an earlier attempt.
  rangeWithin(await roomIn(call, within, (key) => key !== ''), cidr)
  return (await searchSubnets(call, [exactly('vpc-id', within)]))[0]?.SubnetId
}

/** Answers with those of its types that can be used. */
async function checkDemand(inspection: Inspection, demand: Demand): Promise<string[]> {
  const { call, findings, zones } = inspection
  const image = await findings.attempt(() => resolveImage(call, demand.image))
  const found = await Promise.all(demand.types.map((name) => findings.attempt(() => machineType(call, name))))
  const types = found.filter((type) => type !== undefined)
  const names = types.map(({ name }) => name)
  const [first] = names
  if (first === undefined) return []

  if (zones && !types.some((type) => type.zones.some((zone) => zones.includes(zone)))) {
    const offers = types.map(({ name, zones }) => `${name} is sold in ${zones.join(', ') || 'no zone'}`)
    findings.add('invalid', `The network has the zones ${zones.join(', ')}, but ${offers.join('; ')}. Set \`zones\`.`)
  }
  if (image) {
    for (const name of names) await findings.attempt(() => checkFit(call, image, name))
    await findings.attempt(() => tryLaunch(inspection, demand, first, image))
  }
  return names
}

/** A dry run can fail for want of a default VPC, which says nothing of the launch to come. Two refusals do. */
async function tryLaunch({ call, subnet }: Inspection, demand: Demand, type: string, image: Image): Promise<void> {
  const { identity, capacityTypes } = demand
  for (const market of capacityTypes) {
    const spec = { name: 'slipway-check', type, spot: market === 'spot', ...(identity && { identity }) }
    const refusal = await dryRun(call, 'RunInstances', {
      ...launchRequest(call, TRIAL_KEY, spec, image),
      SubnetId: subnet,
    })
    if (refusal?.kind === 'denied') throw refusal
    if (refusal?.message.includes('Invalid IAM Instance Profile')) {
      throw new PluginError('invalid', `There is no instance profile "${identity}" to give machines as their identity.`)
    }
  }
}
