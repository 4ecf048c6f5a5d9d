import { Findings } from '../../kit/findings.ts'
import { hasCode } from '../../kit/refusals.ts'
import { type Demand, type Needs, PluginError } from '../../sdk/index.ts'
import type { Account } from '../account.ts'
import { checkBoots } from '../catalog/images.ts'
import type { GcpCatalog } from '../catalog/index.ts'
import type { Type } from '../catalog/types.ts'
import { checkNetwork } from '../networks/index.ts'
import { checkIdentity, checkPermissions } from './permissions.ts'
import { machineCosts, type Order, type Quota, shortQuotas } from './quotas.ts'

type Inspection = { account: Account; catalog: GcpCatalog; findings: Findings; signal: AbortSignal }

type Batch = Omit<Demand, 'types'> & { types: Type[] }

/** Of a project's quotas, these are not for the region. It has others under the names that a region's have. */
const GLOBAL_QUOTAS = /^(CPUS_ALL_REGIONS|NETWORKS|SUBNETWORKS|FIREWALLS|ROUTES)$/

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

async function checkNeeds(inspection: Inspection, needs: Needs, regional: Quota[]): Promise<void> {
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

async function globalQuotas(
  { client, compute, settings: { project } }: Account,
  signal: AbortSignal,
): Promise<Quota[]> {
  const { quotas = [] } = await client.call(
    `read the project ${project}`,
    (options) => compute.projects.get({ project }, options),
    signal,
  )
  return quotas.filter(({ metric }) => GLOBAL_QUOTAS.test(metric ?? ''))
}

function checkQuotas({ host, settings }: Account, needs: Needs, batches: Batch[], quotas: Quota[]): void {
  const networks = needs.networks.map(({ within, openings = [] }): Order => {
    // Beside the openings, there is a rule for machines, one for pods and, in an existing network, one that closes it.
    const parts = { SUBNETWORKS: 1, FIREWALLS: openings.length + (within ? 3 : 2) }
    return { count: 1, costs: [within ? parts : { ...parts, NETWORKS: 1 }] }
  })
  const short = (size: 'least' | 'most'): string => {
    const machines = batches.map((batch) => ({
      count: batch[size],
      costs: machineCosts(batch.types, batch.capacityTypes, settings.root_disk_gib, quotas),
    }))
    return shortQuotas(quotas, [...networks, ...machines]).join(', ')
  }
  const remedy = `Ask for more in the Google Cloud console under Quotas, for ${settings.region}, or choose other types.`
  if (short('least') && !needs.isUnderWay) {
    throw new PluginError('capacity', `The install does not fit the quota of ${short('least')}. ${remedy}`)
  }
  if (short('most'))
    host.progress(`The quota of ${short('most')} may keep the pools from their largest size. ${remedy}`)
}
