import type { Volume } from '../model/storage.ts'
import type { Budget } from '../model/workloads.ts'
import { isBudgetSpent, reasonToKeep } from './blockers.ts'
import { Layout } from './layout.ts'
import type { IsRefused } from './refusals.ts'
import { bulkOf, type ServingNode, type Snapshot } from './snapshot.ts'

export type Constraints = {
  budgets: Budget[]
  volumes: Volume[]
  isRefused: IsRefused
  isOnTrial(node: string): boolean
  /** When the node was first found unneeded, if it was last time. */
  unneededSince(node: string): number | undefined
}

const BUSY_SHARE = 0.5

/**
 * The nodes that the cluster could do without, all at once: each is under half used, nothing pins it, its pool stays
 * at `min` or above, and its pods fit on the nodes that are left.
 */
export function findUnneeded(snapshot: Snapshot, constraints: Constraints): ServingNode[] {
  const spare = new Map(snapshot.pools.map(({ name, staying, min }) => [name, staying - min]))
  // A machine that is on its way may never arrive, so it does not yet stand in for one that serves.
  for (const { pool } of snapshot.coming) spare.set(pool, (spare.get(pool) ?? 0) - 1)
  const hasSpare = ({ pool }: ServingNode): boolean => (spare.get(pool ?? '') ?? 0) > 0
  // Those that have waited longest go first, or two nodes that could each take the other's pods might swap for ever.
  const since = ({ node }: ServingNode): number => constraints.unneededSince(node.name) ?? Number.MAX_SAFE_INTEGER
  const load = ({ workload }: ServingNode): number =>
    workload.reduce((sum, { shape }) => sum + bulkOf(shape.requests), 0)
  const candidates = snapshot.serving
    .filter((serving) => hasSpare(serving) && isIdle(serving) && isFreeToGo(serving, constraints))
    .sort((a, b) => since(a) - since(b) || load(a) - load(b))

  // Nodes that are sure to stay are filled first, so that a pod is not moved onto the next node to go.
  const mayGo = new Set(candidates)
  const serving = [...snapshot.serving.filter((node) => !mayGo.has(node)), ...candidates.toReversed()]
  let layout = Layout.of({ ...snapshot, serving })
  for (const { shape, pods } of snapshot.displaced) layout.place(shape, pods.length)
  for (const group of snapshot.pending) layout.placePending(group, constraints.isRefused)

  const unneeded: ServingNode[] = []
  for (const candidate of candidates) {
    // A host that is no longer in the layout as it was has been promised pods.
    if (!hasSpare(candidate) || !layout.hosts.includes(candidate.host)) continue
    const trial = layout.without(candidate.host.name)
    if (!candidate.workload.every(({ shape }) => trial.place(shape, 1) === 0)) continue
    layout = trial
    spare.set(candidate.pool ?? '', (spare.get(candidate.pool ?? '') ?? 0) - 1)
    unneeded.push(candidate)
  }
  return unneeded
}

function isIdle({ node, host, workload }: ServingNode): boolean {
  const isLight = (name: string): boolean => (host.free[name] ?? 0) > (node.allocatable[name] ?? 0) * (1 - BUSY_SHARE)
  return workload.length === 0 || (isLight('cpu') && isLight('memory'))
}

function isFreeToGo({ node, workload }: ServingNode, constraints: Constraints): boolean {
  const pods = workload.map(({ pod }) => pod)
  return (
    !constraints.isOnTrial(node.name) &&
    !reasonToKeep(node, pods, constraints.volumes) &&
    // Whether a pod with an opaque rule fits elsewhere cannot be told.
    !pods.some((pod) => pod.shape.opaque || isBudgetSpent(pod, constraints.budgets))
  )
}
