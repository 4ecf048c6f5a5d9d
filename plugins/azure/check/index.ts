import { Findings } from '../../kit/findings.ts'
import { type Catalog, type Demand, type Needs, PluginError } from '../../sdk/index.ts'
import type { Account } from '../account.ts'
import { checkBoots } from '../catalog/images.ts'
import type { Size } from '../catalog/sizes.ts'
import { checkNetwork } from '../networks/index.ts'
import { checkIdentity, checkPermissions, checkProviders, grantsAt } from './permissions.ts'
import { type Batch, checkQuotas } from './quotas.ts'

type Inspection = { account: Account; catalog: Catalog; findings: Findings; signal: AbortSignal }

export async function check(
  account: Account,
  catalog: Catalog,
  needs: Needs | undefined,
  signal: AbortSignal,
): Promise<void> {
  // With no credential that works, nothing else can be learnt.
  const grants = await grantsAt(account, `/subscriptions/${account.settings.subscription_id}`, signal)

  // The price list is on a host of its own, which a firewall may shut off for good.
  const findings = new Findings({ notesPassingFaults: true })
  await findings.attempt(async () => checkPermissions(grants))
  await findings.attempt(() => checkProviders(account, grants, signal))
  await findings.attempt(() => account.sizes.zones(signal))
  if (needs) await checkNeeds({ account, catalog, findings, signal }, needs)
  findings.throwIfAny()
}

async function checkNeeds(inspection: Inspection, needs: Needs): Promise<void> {
  const { account, findings, signal } = inspection
  for (const network of needs.networks)
    await findings.attempt(() => checkNetwork(account, network, needs.isUnderWay, signal))
  const batches: Batch[] = []
  for (const demand of needs.machines) batches.push({ ...demand, sizes: await checkDemand(inspection, demand) })
  if (batches.length > 0) await findings.attempt(() => checkQuotas(account, batches, needs.isUnderWay, signal))
}

/** Returns those of its sizes that exist. */
async function checkDemand({ account, catalog, findings, signal }: Inspection, demand: Demand): Promise<Size[]> {
  const { identity, capacityTypes } = demand
  const image = await findings.attempt(() => account.images.resolve(demand.image, signal))
  if (identity) await findings.attempt(() => checkIdentity(account, identity, signal))
  const sizes: Size[] = []
  for (const name of demand.types) {
    const size = await findings.attempt(() => account.sizes.get(name, signal))
    if (!size) continue
    sizes.push(size)
    if (image) await findings.attempt(async () => checkBoots(image, size))
    await findings.attempt(async () => {
      const [type] = await catalog.machineTypes([name], signal)
      if (type?.spotPricePerHour !== undefined || capacityTypes.includes('on-demand')) return
      throw new PluginError('invalid', `Azure does not sell ${name} as a spot machine. Choose another size.`)
    })
  }
  return sizes
}
