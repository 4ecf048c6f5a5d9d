import type { Findings } from '../../kit/findings.ts'
import { type Demand, type Needs, PluginError } from '../../sdk/index.ts'
import type { Call } from '../account.ts'
import { cpusOf, readType } from '../catalog/types.ts'
import { searchInstances } from '../machines/instances.ts'
import { searchVpcs } from '../networks/roots.ts'
import { exhausted, type Option, type Quota, quotaOf, quotasIn } from './cpu-quotas.ts'

const VPCS: Quota = { code: 'L-F678F1CE', name: 'VPCs per Region' }

/** The needs name only machine types that exist. */
export async function checkQuotas(call: Call, findings: Findings, needs: Needs): Promise<void> {
  const refuse = (message: string): void =>
    needs.isUnderWay ? call.host.progress(message) : findings.add('capacity', message)

  const vpcs = needs.networks.filter(({ within }) => within === undefined).length
  const mostVpcs = vpcs > 0 ? await readLimit(call, 'vpc', VPCS) : undefined
  if (mostVpcs !== undefined) {
    const room = mostVpcs - (await searchVpcs(call, [])).length
    if (room < vpcs) refuse(`${nameOf(VPCS)} has no room for the network. Have it raised, or use an existing VPC.`)
  }

  const demands = await Promise.all(
    needs.machines.map(async (one) => ({ ...one, options: await optionsOf(call, one) })),
  )
  const room = await roomIn(
    call,
    demands.flatMap(({ options }) => options),
  )
  const shortFor = (count: 'least' | 'most'): Quota[] =>
    exhausted(
      demands.map((demand) => ({ count: demand[count], options: demand.options })),
      room,
    )
  const tooFew = (quota: Quota): string => `${nameOf(quota)} has ${room.get(quota.code)} vCPUs left, too few for`
  const atOnce = shortFor('least')
  for (const quota of atOnce) refuse(`${tooFew(quota)} the first machines. Have it raised in Service Quotas.`)
  if (atOnce.length > 0) return
  for (const quota of shortFor('most')) call.host.progress(`${tooFew(quota)} the pools to grow to their maximum.`)
}

const nameOf = ({ name, code }: Quota): string => `The quota "${name}" (${code})`

async function optionsOf(call: Call, { types, capacityTypes }: Demand): Promise<Option[]> {
  const options: Option[] = []
  for (const type of types) {
    const cpus = cpusOf(await call.recall(readType, type))
    options.push(...capacityTypes.map((market) => ({ quota: quotaOf(type, market), cpus })))
  }
  return options
}

/** The vCPUs that are left, by the code of each quota that can be read. */
async function roomIn(call: Call, options: Option[]): Promise<Map<string, number>> {
  const room = new Map<string, number>()
  for (const quota of quotasIn(options)) {
    const limit = await readLimit(call, 'ec2', quota)
    if (limit !== undefined) room.set(quota.code, limit)
  }
  if (room.size === 0) return room
  const running = await searchInstances(call, [{ Name: 'instance-state-name', Values: ['pending', 'running'] }])
  for (const { InstanceType: type = '', InstanceLifecycle } of running) {
    const { code = '' } = quotaOf(type, InstanceLifecycle === 'spot' ? 'spot' : 'on-demand') ?? {}
    const left = room.get(code)
    if (left !== undefined) room.set(code, Math.max(0, left - cpusOf(await call.recall(readType, type))))
  }
  return room
}

/** Nothing else needs Service Quotas, so a credential or an endpoint without it is no reason to refuse. */
async function readLimit(call: Call, ServiceCode: string, quota: Quota): Promise<number | undefined> {
  try {
    return (await call.quotas.send('GetServiceQuota', { ServiceCode, QuotaCode: quota.code })).Quota?.Value
  } catch (error) {
    if (!(error instanceof PluginError)) throw error
    call.host.progress(`${nameOf(quota)} was not checked. ${error.message}`)
    return undefined
  }
}
