import { Findings } from '../../kit/findings.ts'
import { hasCode } from '../../kit/refusals.ts'
import type { Demand, Needs } from '../../sdk/index.ts'
import type { Account } from '../account.ts'
import { checkBoots } from '../catalog/images.ts'
import type { GcpCatalog } from '../catalog/index.ts'
import type { Type } from '../catalog/types.ts'
import { checkNetwork } from '../networks/index.ts'
import { checkIdentity, checkPermissions } from './permissions.ts'
import { type Batch, checkQuotas, globalQuotas, type Reported } from './quotas.ts'

type Inspection = { account: Account; catalog: GcpCatalog; findings: Findings; signal: AbortSignal }

export async function check(
  account: Account,
  catalog: GcpCatalog,
  needs: Needs | undefined,
  signal: AbortSignal,
): Promise<void> {
  const findings = new Findings()
  const region = await account.region.read(signal).catch((error: unknown) => {
    // A missing permission is named with the others. With anything else wrong here, no more can be learnt.
    if (!hasCode(error, /^FORBIDDEN$/)) throw error
    findings.add(error.kind, error.message)
  })
  await findings.attempt(() => checkPermissions(account, signal))
  if (region && needs) await checkNeeds({ account, catalog, findings, signal }, needs, region.quotas ?? [])
  findings.throwIfAny()
}

async function checkNeeds(inspection: Inspection, needs: Needs, regional: Reported[]): Promise<void> {
  const { account, findings, signal } = inspection
  for (const network of needs.networks)
    await findings.attempt(() => checkNetwork(account, network, needs.isUnderWay, signal))
  const batches: Batch[] = []
  for (const demand of needs.machines) batches.push({ ...demand, types: await checkDemand(inspection, demand) })
  await findings.attempt(async () =>
    checkQuotas(account, needs, batches, [...regional, ...(await globalQuotas(account, signal))]),
  )
}

/** Returns those of its types that exist. */
async function checkDemand({ account, catalog, findings, signal }: Inspection, demand: Demand): Promise<Type[]> {
  const { identity } = demand
  const image = await findings.attempt(() => catalog.image(demand.image, signal))
  if (identity) await findings.attempt(() => checkIdentity(account, identity, signal))
  const types: Type[] = []
  for (const name of demand.types) {
    const [type] = (await findings.attempt(() => catalog.machineTypes([name], signal))) ?? []
    if (type) types.push(type)
    if (type && image) await findings.attempt(async () => checkBoots(image, type))
  }
  return types
}
