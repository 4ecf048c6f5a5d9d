import { z } from 'zod'
import { withoutNulls } from '../kit/json.ts'
import type { Demand, Needs, PlannedNode } from '../sdk/index.ts'
import { NetworkProperties } from './operations/network.ts'
import { CapacityTypes } from './operations/pool.ts'

const Machine = z.object({ machine_type: z.string(), image: z.string() })
const Balancer = z.object({ internal: z.boolean().default(false) })
const Pool = z.object({
  min: z.int(),
  max: z.int(),
  machine_types: z.array(z.string()).min(1),
  image: z.string(),
  capacity_types: CapacityTypes,
  pull_identity: z.string().trim().min(1).optional(),
})

const is = (type: string, node: PlannedNode): boolean => node.typeHierarchy.includes(`slipway.nodes.${type}`)

/** Undefined for properties that are wrong, or known only at install. The node's own operation judges those. */
function read<Properties>(schema: z.ZodType<Properties>, { properties }: PlannedNode): Properties | undefined {
  if (properties.use_external_resource === true) return undefined
  return schema.safeParse(withoutNulls(properties)).data
}

function demandOf(node: PlannedNode): Demand | undefined {
  const machine = is('Machine', node) && read(Machine, node)
  if (machine) {
    const { machine_type, image } = machine
    return { types: [machine_type], image, capacityTypes: ['on-demand'], least: node.count, most: node.count }
  }
  const pool = is('NodePool', node) && read(Pool, node)
  if (!pool) return undefined
  const { min, max, machine_types: types, image, capacity_types: capacityTypes, pull_identity: identity } = pool
  return { types, image, capacityTypes, least: min, most: max, ...(identity && { identity }) }
}

/** What the portable nodes of a plan will ask for, by the node of the network that they stand on. */
export function needsOf(nodes: PlannedNode[]): Map<string, Omit<Needs, 'isUnderWay'>> {
  const byId = new Map(nodes.map((node) => [node.id, node]))
  const targetsOf = (node: PlannedNode): PlannedNode[] => node.targets.flatMap((id) => byId.get(id) ?? [])
  const networkOf = (node: PlannedNode): PlannedNode | undefined => {
    const near = targetsOf(node)
    // A pool may name only its cluster, and that only its machine.
    return [...near, ...near.flatMap(targetsOf), ...near.flatMap(targetsOf).flatMap(targetsOf)].find((target) =>
      is('Network', target),
    )
  }

  const needs = new Map<string, Omit<Needs, 'isUnderWay'>>()
  for (const node of nodes.filter((node) => is('Network', node))) {
    const spec = read(NetworkProperties, node)
    needs.set(node.id, { networks: spec ? [spec] : [], machines: [] })
  }
  for (const node of nodes) {
    const need = needs.get(networkOf(node)?.id ?? '')
    const demand = demandOf(node)
    if (demand) need?.machines.push(demand)
    const balancer = is('LoadBalancer', node) && node.count > 0 && read(Balancer, node)
    if (need && balancer) need.balancers = [...(need.balancers ?? []), balancer]
  }
  return needs
}
