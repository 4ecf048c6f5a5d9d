import type { JsonObject, Needs, PlannedNode } from '../../plugins/sdk/index.ts'
import { nodesOf, type Plan } from '../dsl/index.ts'
import type { CloudReference } from '../store/index.ts'
import type { Engine } from './engine.ts'

// What a plan will ask of its clouds.

type Wants = Omit<Needs, 'isUnderWay'>

export type CloudNeeds = Wants & { cloud: CloudReference }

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
