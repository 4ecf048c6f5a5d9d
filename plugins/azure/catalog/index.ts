import { together } from '../../kit/together.ts'
import { type Catalog, type MachineType, PluginError } from '../../sdk/index.ts'
import type { Account } from '../account.ts'
import { priceList } from './prices.ts'

export function catalog(account: Account): Catalog {
  const pricesOf = priceList(account)

  async function machineType(name: string, signal: AbortSignal): Promise<MachineType> {
    const { type, hasSpot } = await account.sizes.get(name, signal)
    if (type.zones.length === 0) {
      throw new PluginError(
        'invalid',
        `Azure offers this subscription ${name} in no zone of ${type.region}. Choose another size or location.`,
      )
    }
    const { pricePerHour, spotPricePerHour } = await pricesOf(name, signal)
    return { ...type, pricePerHour, ...(hasSpot && spotPricePerHour !== undefined && { spotPricePerHour }) }
  }

  return {
    machineTypes: (names, signal) => together(names.map((name) => machineType(name, signal))),
    resolveImage: async (name, signal) => (await account.images.resolve(name, signal)).urn,
  }
}
