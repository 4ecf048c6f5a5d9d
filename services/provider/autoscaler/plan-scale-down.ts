import { sumOf } from '../runtime/collections.ts'
import { type Circumstances, isBudgetSpent, reasonToKeep } from './blockers.ts'
import { Evacuation } from './evacuation.ts'
import type { Berth } from './packing/layout.ts'
import { planReplacements } from './plan-replacements.ts'
import { bulkOf, type Place, type ServingNode, type Snapshot, type Template } from './snapshot.ts'

type Constraints = Circumstances & {
  /** False removes empty nodes only. */
  consolidate: boolean
  isOnTrial(node: string): boolean
  /** A machine has lately been bought to replace it, and yet it is still there. */
  resistsReplacing(node: string): boolean
  /** When the node was first found in a move, if it was last time. */
  unneededSince(node: string): number | undefined
}

/**
 * A way to save money:
 * - `remove`: the node's pods fit on those that stay.
 * - `replace`: the nodes' pods fit on one cheaper machine, which has to be bought first.
 * - `hand over`: that machine has come.
 */
export type Move = {
  nodes: ServingNode[]
  /** A PodDisruptionBudget allows no eviction just now. */
  isHeld: boolean
} & ({ kind: 'remove' } | { kind: 'replace'; template: Template } | { kind: 'hand over'; successor: string })

type ScaleDownPlan = {
  moves: Move[]
  /** The nodes on which the plan keeps the pools' spare room. */
  reserves: ServingNode[]
}

/** Moves that could all be made at once, and leave room for every pod and each pool's spare. */
export function planScaleDown(snapshot: Snapshot, constraints: Constraints): ScaleDownPlan {
  const held = new Set<ServingNode>()
  const candidates = snapshot.serving.filter((node) => isFreeToGo(node, constraints))
  if (candidates.length + snapshot.spare.length === 0) return { moves: [], reserves: [] }
  for (const node of candidates) if (node.workload.some((pod) => isBudgetSpent(pod, constraints))) held.add(node)
  sortByTurn(candidates, snapshot, { ...constraints, held })

  const evacuation = new Evacuation(snapshot, candidates)
  const replacedBy = ({ replaces }: Place): ServingNode[] =>
    replaces.length === 0
      ? []
      : candidates.filter((node) => replaces.includes(node.host.name) && evacuation.open.has(evacuation.berthOf(node)))
  const moves: Move[] = []
  for (const successor of snapshot.coming) {
    const nodes = replacedBy(successor)
    if (nodes.length > 0) evacuation.remove(nodes, () => [evacuation.berthOf(successor)], successor.pool)
  }
  for (const successor of snapshot.serving) {
    const onto = (): Iterable<Berth> => new Set([evacuation.berthOf(successor), ...evacuation.open])
    for (const node of replacedBy(successor)) {
      const move = { nodes: [node], isHeld: held.has(node), successor: successor.host.name }
      if (evacuation.remove([node], onto)) moves.push({ kind: 'hand over', ...move })
    }
  }
  for (const node of candidates) {
    const canGo = evacuation.isFree(node) && evacuation.remove([node], () => evacuation.open)
    if (canGo) moves.push({ kind: 'remove', nodes: [node], isHeld: held.has(node) })
  }
  const isReserve = (node: ServingNode): boolean =>
    evacuation.berthOf(node).guests.some(({ crowd }) => snapshot.spare.includes(crowd.group))
  const reserves = snapshot.serving.filter(isReserve)
  if (!constraints.consolidate) return { moves, reserves }
  const replacements = planReplacements(
    snapshot,
    evacuation,
    candidates.filter((node) => !held.has(node) && !constraints.resistsReplacing(node.host.name)),
  )
  for (const replacement of replacements) moves.push({ kind: 'replace', isHeld: false, ...replacement })
  return { moves, reserves }
}

function isFreeToGo(serving: ServingNode, constraints: Constraints): boolean {
  const { node, pool, pods, workload, expectsPods, pricePerHour } = serving
  if (pool === undefined || expectsPods || constraints.isOnTrial(node.name)) return false
  // Once those have ended, it may have room for the pods of a node that costs money.
  if (pricePerHour === 0 && pods.some(({ deletedAt }) => deletedAt)) return false
  // Whether a pod with an opaque rule fits elsewhere cannot be told.
  if (workload.some(({ shape }) => shape.opaque || !constraints.consolidate)) return false
  return !reasonToKeep(node, pods, constraints)
}

/**
 * Those of the least wanted pools go first, and those that cost money before those that do not. Then those that have
 * waited longest, or two nodes that could each take the other's pods might swap for ever. Then the empty, and those that
 * do least for their price.
 */
function sortByTurn(
  candidates: ServingNode[],
  { pools }: Snapshot,
  { unneededSince, held }: Pick<Constraints, 'unneededSince'> & { held: Set<ServingNode> },
): void {
  const weights = new Map(pools.map(({ name, weight }) => [name, weight]))
  const rankOf = (node: ServingNode): number[] => [
    weights.get(node.pool ?? '') ?? 0,
    Number(node.pricePerHour === 0),
    unneededSince(node.host.name) ?? Number.MAX_SAFE_INTEGER,
    Number(held.has(node)),
    Number(node.workload.length > 0),
    sumOf(node.workload, ({ shape }) => bulkOf(shape.requests)) / (node.pricePerHour || Number.EPSILON),
    -node.pricePerHour,
  ]
  const ranks = new Map(candidates.map((node) => [node, rankOf(node)]))
  candidates.sort((a, b) => {
    const other = ranks.get(b) ?? []
    return (
      ranks
        .get(a)
        ?.map((rank, at) => rank - (other[at] ?? 0))
        .find(Boolean) ?? 0
    )
  })
}
