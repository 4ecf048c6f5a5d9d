import { z } from 'zod'
import { Findings } from '../kit/findings.ts'
import type { HostedBalancers } from '../kit/haproxy/hosted/index.ts'
import { requireBalancerHost } from '../kit/needs.ts'
import { type Demand, type Needs, PluginError } from '../sdk/index.ts'
import type { Call } from './call.ts'
import { machineType } from './catalog.ts'
import { checkPlain } from './machines/clone.ts'
import { findTemplate } from './machines/templates.ts'
import { checkNetworkSpec } from './networks.ts'
import { findPlace, type Place } from './place.ts'
import { checkPrivileges } from './privileges.ts'
import { readPresent } from './soap/properties.ts'
import { Flag } from './soap/shapes.ts'

export async function check(call: Call, balancers: HostedBalancers, needs: Needs | undefined): Promise<void> {
  const findings = new Findings()
  for (const spec of needs?.networks ?? []) await findings.attempt(async () => checkNetworkSpec(call.settings, spec))
  // Not the remembered place: what matters is how vCenter stands now.
  const place = await findings.attempt(() => findPlace(call, call.settings))
  if (place) await checkPlace(call, findings, place)
  for (const demand of needs?.machines ?? []) {
    await checkKinds(call, findings, demand)
    const template = place && (await findings.attempt(() => findTemplate(call, demand.image)))
    if (template) await findings.attempt(() => checkPrivileges(call, 'template', template.ref))
  }
  await findings.attempt(async () => requireBalancerHost(call.settings.load_balancers, needs))
  await findings.attempt(() => balancers.check(call.signal))
  findings.throwIfAny()
}

async function checkPlace(
  call: Call,
  findings: Findings,
  { folder, pool, datastore, portGroup }: Place,
): Promise<void> {
  await findings.attempt(() => checkPrivileges(call, 'folder', folder))
  await findings.attempt(() => checkPrivileges(call, 'resource pool', pool))
  await findings.attempt(() => checkPrivileges(call, 'datastore', datastore))
  await findings.attempt(() => checkPrivileges(call, 'port group', portGroup))
  await findings.attempt(async () => {
    if ((await readPresent(call, datastore, z.object({ 'summary.accessible': Flag })))['summary.accessible']) return
    throw new PluginError('capacity', `No host can reach the datastore "${call.settings.datastore}".`)
  })
}

async function checkKinds({ settings }: Call, findings: Findings, demand: Demand): Promise<void> {
  for (const name of demand.types) await findings.attempt(async () => machineType(settings, name))
  // A pool that may have either kind gets by without spot machines.
  await findings.attempt(async () => checkPlain({ ...demand, spot: !demand.capacityTypes.includes('on-demand') }))
}
