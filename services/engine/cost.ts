import type { Demand, MachineType } from '../../plugins/sdk/index.ts'
import type { Plan } from '../dsl/index.ts'
import type { Engine } from './engine.ts'
import { needsByCloud } from './forecast.ts'
import { messageOf } from './refusal.ts'
import { Secrecy } from './secrecy.ts'
import { timeoutSignal } from './signals.ts'

/** Of the machines, an hour: with each pool at its `min` of the cheapest, and at its `max` of the dearest. */
export type Cost = { least: number; most: number }

const PRICES_TIMEOUT_MS = 30_000

/** Neither, when the plan buys nothing: machines on the manager's own computer are free. */
export async function estimateCost(
  engine: Engine,
  tenant: string,
  plan: Plan,
): Promise<{ cost?: Cost; trouble?: string }> {
  const costs: Cost[] = []
  for (const { cloud, machines } of await needsByCloud(engine, plan)) {
    const secrecy = new Secrecy()
    try {
      const { iaas } = await engine.clouds.account({ tenant, cloud }, secrecy)
      if (iaas.hostBound) continue
      const signal = timeoutSignal(PRICES_TIMEOUT_MS)
      for (const demand of machines) costs.push(costOf(demand, await iaas.catalog.machineTypes(demand.types, signal)))
    } catch (error) {
      return { trouble: `The cost is not known: ${secrecy.redact(messageOf(error))}` }
    }
  }
  const total = (bound: keyof Cost): number => Number(costs.reduce((sum, cost) => sum + cost[bound], 0).toFixed(4))
  return costs.length > 0 ? { cost: { least: total('least'), most: total('most') } } : {}
}

function costOf({ capacityTypes, least, most }: Demand, types: MachineType[]): Cost {
  const prices = types.flatMap(({ pricePerHour, spotPricePerHour = pricePerHour }) =>
    capacityTypes.map((market) => (market === 'spot' ? spotPricePerHour : pricePerHour)),
  )
  return { least: least * Math.min(...prices), most: most * Math.max(...prices) }
}

export function describeCost({ least, most }: Cost): string {
  const range = least === most ? `${least}` : `${least} at first, and up to ${most} as they grow,`
  return `The machines cost ${range} an hour at list prices. Disks, load balancers, addresses and traffic come on top.`
}
