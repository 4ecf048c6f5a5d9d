import { type Cost, type Quota, shortQuotas } from '../../kit/quotas.ts'
import { together } from '../../kit/together.ts'
import { type Demand, PluginError } from '../../sdk/index.ts'
import type { Account } from '../account.ts'
import { everyItem } from '../arm/clients.ts'
import type { Size } from '../catalog/sizes.ts'

export type Batch = Demand & { sizes: Size[] }

const PER_MACHINE: Cost = { virtualmachines: 1, publicipaddresses: 1, ipv4standardskupublicipaddresses: 1 }

export async function checkQuotas(
  account: Account,
  batches: Batch[],
  isUnderWay: boolean,
  signal: AbortSignal,
): Promise<void> {
  const quotas = await readQuotas(account, signal)
  const short = (size: 'least' | 'most'): string =>
    shortQuotas(
      quotas,
      batches.map((batch) => ({ count: batch[size], costs: costsOf(batch) })),
    )
  const [atFirst, atMost] = [short('least'), short('most')]
  const remedy = `Ask for more in the Azure portal under Quotas, for ${account.settings.location}, or choose other sizes.`
  if (atFirst && !isUnderWay) {
    throw new PluginError('capacity', `The first machines do not fit the quota of ${atFirst}. ${remedy}`)
  }
  if (atMost) account.host.progress(`The quota of ${atMost} may keep the pools from their largest size. ${remedy}`)
}

/** By Azure's name for each, in lower case. */
async function readQuotas({ clients, settings }: Account, abortSignal: AbortSignal): Promise<Map<string, Quota>> {
  const lists = await together([
    everyItem(clients.compute.usage.list(settings.location, { abortSignal })),
    everyItem(clients.network.usages.list(settings.location, { abortSignal })),
  ])
  return new Map(
    lists
      .flat()
      .map(({ name: { value = '', localizedValue = value }, currentValue, limit }) => [
        value.toLowerCase(),
        { title: localizedValue, used: Number(currentValue), limit: Number(limit) },
      ]),
  )
}

/** Spot machines have one quota for all sizes, and count against no other of cores. */
function costsOf({ sizes, capacityTypes }: Batch): Cost[] {
  return sizes
    .toSorted((one, other) => one.cores - other.cores)
    .flatMap(({ cores, family }) =>
      capacityTypes.map((type) => ({
        ...PER_MACHINE,
        ...(type === 'spot' ? { lowprioritycores: cores } : { cores, [family.toLowerCase()]: cores }),
      })),
    )
}
