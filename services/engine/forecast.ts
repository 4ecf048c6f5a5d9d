import type { Demand, JsonObject, MachineType, Needs, PlannedNode } from '../../plugins/sdk/index.ts'
import { nodesOf, type Plan } from '../dsl/index.ts'
import type { CloudReference } from '../store/index.ts'
import type { Engine } from './engine.ts'
import { messageOf } from './refusal.ts'
import { Secrecy } from './secrecy.ts'
import { timeoutSignal } from './signals.ts'

// What a plan will ask of its clouds, and what that will cost.

type Wants = Omit<Needs, 'isUnderWay'>

export type CloudNeeds = Wants & { cloud: CloudReference }

/** Of the machines, an hour: with each pool at its `min` of the cheapest, and at its `max` of the dearest. */
export type Cost = { least: number; most: number }

const PRICES_TIMEOUT_MS = 30_000
const NOTHING: Wants = { networks: [], machines: [] }

const sumOf = (one: Wants, other: Wants): Wants => ({
  networks: [...one.networks, ...other.networks],
  machines: [...one.machines, ...other.machines],
  balancers: [...(one.balancers ?? []), ...(other.balancers ?? [])],
})

/** A node's `cloud` property, if it names an IaaS. */
export function cloudReferenceOf({ cloud }: JsonObject): CloudReference | undefined {
  const isMapping = typeof cloud === 'object' && cloud !== null && !Array.isArray(cloud)
  return isMapping && typeof cloud.iaas === 'string' ? { ...cloud, iaas: cloud.iaas } : undefined
}

export function plannedNodesOf(plan: Plan): PlannedNode[] {
  const counts = new Map<string, number>()
  for (const { nodeId } of plan.instances) counts.set(nodeId, (counts.get(nodeId) ?? 0) + 1)
  return nodesOf(plan).map((node) => ({
    ...node,
    targets: node.relationships.map(({ target }) => target),
    count: counts.get(node.id) ?? 0,
  }))
}

/** Networks on one account share its quotas, so their needs are told together. */
export async function needsByCloud({ plugins }: Engine, plan: Plan): Promise<CloudNeeds[]> {
  const nodes = nodesOf(plan)
  if (!nodes.some(({ properties }) => cloudReferenceOf(properties))) return []
  const byNetwork = (await plugins.load('core'))?.needsOf?.(plannedNodesOf(plan))

  const byCloud = new Map<string, CloudNeeds>()
  for (const { id, properties } of nodes) {
    const cloud = cloudReferenceOf(properties)
    if (!cloud) continue
    // A node of a user's own type may name a cloud too, whose credential is then checked.
    const needs = byNetwork?.get(id) ?? NOTHING
    byCloud.set(JSON.stringify(cloud), { cloud, ...sumOf(byCloud.get(JSON.stringify(cloud)) ?? NOTHING, needs) })
  }
  return [...byCloud.values()]
}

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
