import type { Offering } from '../../../plugins/sdk/index.ts'
import type { Node } from '../model/node.ts'
import type { Shape } from '../model/shape.ts'
import type { Pod } from '../model/workloads.ts'
import type { Host } from './host.ts'

/** One offering of one pool. */
export type Template = {
  id: string
  pool: string
  offering: Offering
  /** The node that it would become, with its DaemonSets' pods. */
  host: Host
}

export type PoolState = {
  name: string
  key: string
  min: number
  max: number
  /** The machines that serve or are on their way, which is what `min` counts. */
  staying: number
  /** Every machine that may still exist, which is what `max` counts. */
  existing: number
}

/** A Node that takes pods now, or would but for a cordon or a taint. */
export type ServingNode = {
  node: Node
  host: Host
  /** Its pods, but for those that belong to the node. */
  workload: { pod: Pod; shape: Shape }[]
  /** Undefined for a Node that is in no pool. */
  pool: string | undefined
  /** Also undefined when the pool no longer offers its kind of machine. */
  template: Template | undefined
  /** It became Ready so lately that the scheduler may not have got to it. */
  fresh: boolean
}

/** Pods of one shape that need somewhere to run. */
export type Group = { id: string; shape: Shape; pods: Pod[] }

/** The cluster and the ledger at one instant: all that the planners know. */
export type Snapshot = {
  pools: PoolState[]
  templates: Template[]
  serving: ServingNode[]
  /** Nodes that take no pods, but whose pods still count for anti-affinity. */
  bystanders: Host[]
  /** An entry for each machine on its way. */
  coming: Template[]
  /** Unschedulable pods, the largest first. */
  pending: Group[]
  /** Pods that a removal in progress is about to evict. */
  displaced: Group[]
  /** Unschedulable pods that no machine could help, with the reason. */
  stuck: { pod: Pod; reason: string }[]
}

export function templateId(pool: string, { type, zone }: { type: string; zone: string }): string {
  return `${pool}/${type}/${zone}`
}

export function hostsOf({ serving, bystanders }: Snapshot): Host[] {
  return [...serving.map(({ host }) => host), ...bystanders]
}

/** A size for comparing pods and machines, in cores. Clouds charge about as much for a core as for 8 GiB. */
export function bulkOf({ cpu = 0, memory = 0, pods = 0 }: Record<string, number>): number {
  return cpu / 1000 + memory / 2 ** 33 + pods / 1000
}

export function groupByShape(pods: { pod: Pod; shape: Shape }[]): Group[] {
  const groups = new Map<string, Group>()
  for (const { pod, shape } of pods) {
    const id = JSON.stringify(shape)
    const group = groups.get(id) ?? { id, shape, pods: [] }
    groups.set(id, group)
    group.pods.push(pod)
  }
  return [...groups.values()].sort(
    (a, b) => bulkOf(b.shape.requests) - bulkOf(a.shape.requests) || (a.id < b.id ? -1 : 1),
  )
}
