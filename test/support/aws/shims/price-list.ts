// moto has no price list, few quotas, and one spot price for everything. The figures here are made up.
import { json, on, refusal, rewriting, type Shim, textOf } from '../wire.ts'

const SPOT_SHARE = 0.4

const PRICES = {
  't3.small': 0.02,
  't3.medium': 0.04,
  't3.large': 0.08,
  't4g.medium': 0.03,
  'm6i.large': 0.1,
  'g5.xlarge': 1,
}

/** VPCs, and the vCPUs of standard and of G types, on demand and spot. */
export const QUOTAS = { 'L-F678F1CE': 50, 'L-1216C47A': 1000, 'L-34B43A08': 1000, 'L-DB2E81BA': 0, 'L-3819A6DF': 0 }

export const priceList: Shim = on(/^GetProducts$/, async ({ params }) => {
  const price = PRICES[params.Filters.find(({ Field }) => Field === 'instanceType').Value]
  const priceDimensions = { 'SKU.TERM.RATE': { unit: 'Hrs', pricePerUnit: { USD: price?.toFixed(10) } } }
  const product = { terms: { OnDemand: { 'SKU.TERM': { priceDimensions } } } }
  return json({ FormatVersion: 'aws_v1', PriceList: price ? [JSON.stringify(product)] : [] })
})

export const spotPrices = rewriting(/^DescribeSpotPriceHistory$/, (item) => {
  const price = PRICES[textOf(item, 'instanceType')]
  return price ? item.replace(/<spotPrice>[^<]+/, `<spotPrice>${(price * SPOT_SHARE).toFixed(6)}`) : ''
})

export function serviceQuotas(quotas: Record<string, number>): Shim {
  return on(/^GetServiceQuota$/, async (request) => {
    const Value = quotas[request.params.QuotaCode]
    return Value === undefined
      ? refusal(request, 'NoSuchResourceException', 'No such quota.')
      : json({ Quota: { Value } })
  })
}
