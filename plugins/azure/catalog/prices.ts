import { z } from 'zod'
import { type Lookup, remembered } from '../../kit/remembered.ts'
import { type MachineType, PluginError } from '../../sdk/index.ts'
import type { Account } from '../account.ts'

type Prices = Pick<MachineType, 'pricePerHour' | 'spotPricePerHour'>

const Meter = z.object({ productName: z.string(), skuName: z.string(), retailPrice: z.number() })
const Page = z.object({ Items: z.array(Meter), NextPageLink: z.string().nullish() })

type Meter = z.infer<typeof Meter>

/** A size's prices for Linux, in US dollars: the setting `prices`, or else Azure's retail list. */
export function priceList(account: Account): Lookup<Prices> {
  const { prices, location } = account.settings
  return remembered(async (size, signal) => {
    const given = prices[size]
    // A spot machine never costs more than that.
    if (given !== undefined) return { pricePerHour: given, spotPricePerHour: given }
    const remedy = `Give its price in the cloud's settings, as \`prices: { ${size}: 0.1 }\`.`
    const meters = await metersOf(size, account, signal).catch((error: Error) => {
      throw new PluginError('transient', `The price of ${size} could not be read. ${remedy} ${error.message}`)
    })
    const listed = linuxPrices(meters)
    if (!listed) throw new PluginError('invalid', `Azure lists no price for ${size} in ${location}. ${remedy}`)
    return listed
  })
}

/** The list has each size many times: with a Windows licence, as a cloud service, and for Batch at low priority. */
function linuxPrices(meters: Meter[]): Prices | undefined {
  const linux = meters.filter(
    ({ productName, retailPrice }) => retailPrice > 0 && !/Windows|Cloud ?Services/i.test(productName),
  )
  const onDemand = linux.find(({ skuName }) => !/Spot|Low Priority/i.test(skuName))
  const spot = linux.find(({ skuName }) => /Spot/i.test(skuName))
  return onDemand && { pricePerHour: onDemand.retailPrice, ...(spot && { spotPricePerHour: spot.retailPrice }) }
}

async function metersOf(size: string, { clients, settings }: Account, signal: AbortSignal): Promise<Meter[]> {
  const terms = {
    serviceName: 'Virtual Machines',
    priceType: 'Consumption',
    armRegionName: settings.location,
    armSkuName: size,
  }
  const filter = Object.entries(terms).map(([field, value]) => `${field} eq '${value}'`)
  const meters: Meter[] = []
  let url: string | null | undefined = `${settings.prices_url}?$filter=${encodeURIComponent(filter.join(' and '))}`
  while (url) {
    const page: z.infer<typeof Page> = Page.parse((await clients.getPublic(url, signal)).body)
    meters.push(...page.Items)
    url = page.NextPageLink
  }
  return meters
}
