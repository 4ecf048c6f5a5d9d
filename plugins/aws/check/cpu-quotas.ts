// EC2 limits the vCPUs that run in a region: for each class of machine type, and apart for on-demand and spot.
import { type Cost, exhausted as exhaustedCodes } from '../../kit/quotas.ts'
import type { CapacityType } from '../../sdk/index.ts'

export type Quota = { code: string; name: string }

/** The letters that a type's name starts with, the class's name, and its codes for on-demand and for spot. */
const CLASSES: [RegExp, string, string, string?][] = [
  [/^(g|gr|vt)$/, 'G and VT', 'L-DB2E81BA', 'L-3819A6DF'],
  [/^p$/, 'P', 'L-417A185B', 'L-7212CCBC'],
  [/^f$/, 'F', 'L-74FC7D96', 'L-88CF9481'],
  [/^x$/, 'X', 'L-7295265B', 'L-E3A00192'],
  [/^inf$/, 'Inf', 'L-1945791B', 'L-B5D1601B'],
  [/^trn$/, 'Trn', 'L-2C3B7624', 'L-6B0D517C'],
  [/^dl$/, 'DL', 'L-6E869C2A', 'L-85EED4F7'],
  [/^hpc$/, 'HPC', 'L-F7808C92'],
  [/^u$/, 'High Memory', 'L-43DA4232'],
  [/^([acdhimrtz]|im|is)$/, 'Standard', 'L-1216C47A', 'L-34B43A08'],
]

export function quotaOf(type: string, market: CapacityType): Quota | undefined {
  const family = /^[a-z]*/.exec(type)?.[0] ?? ''
  const [, name, onDemand, spot] = CLASSES.find(([letters]) => letters.test(family)) ?? []
  if (market === 'spot') return spot ? { code: spot, name: `All ${name} Spot Instance Requests` } : undefined
  return onDemand ? { code: onDemand, name: `Running On-Demand ${name} instances` } : undefined
}

/** One way to get a machine. With no quota, none is known to limit it. */
export type Option = { quota: Quota | undefined; cpus: number }

type Order = { count: number; options: Option[] }

/** The quotas that keep some of the machines from being had, even as the smallest types. `room` is in vCPUs, by code. */
export function exhausted(orders: Order[], room: Map<string, number>): Quota[] {
  const costOf = ({ quota, cpus }: Option): Cost => (quota ? { [quota.code]: cpus } : {})
  const costed = orders.map(({ count, options }) => ({
    count,
    costs: options.toSorted((one, other) => one.cpus - other.cpus).map(costOf),
  }))
  const short = exhaustedCodes(room, costed)
  return quotasIn(orders.flatMap(({ options }) => options)).filter(({ code }) => short.has(code))
}

/** Each once. */
export function quotasIn(options: Option[]): Quota[] {
  return [...new Map(options.flatMap(({ quota }) => (quota ? [[quota.code, quota] as const] : []))).values()]
}
