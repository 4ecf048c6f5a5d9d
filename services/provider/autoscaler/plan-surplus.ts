import { isWanted } from '../ledger/orders.ts'
import { isInitialised, type Node } from '../model/node.ts'
import { belongsToNode, type Pod } from '../model/workloads.ts'
import type { Machine } from '../nodes/fleet.ts'
import { type Circumstances, reasonToKeepSurplus } from './blockers.ts'

/** A pool's machine that is not on its way out. */
export type Member = { machine: Machine; node: Node | undefined; pods: Pod[] }

type Surplus = {
  going: Member[]
  /** Those that are pinned, when that leaves more than the pool may have. */
  kept: { node: Node; reason: string }[]
}

/** Chooses the machines that have to go, busy or not: any that failed, and the least missed of those above `max`. */
export function findSurplus(members: Member[], max: number, circumstances: Circumstances): Surplus {
  const reasonFor = ({ node, pods }: Member): string | undefined =>
    node && reasonToKeepSurplus(node, pods, circumstances)
  const working = members.filter(({ machine }) => isWanted(machine))
  const failed = members.filter(({ machine }) => machine.phase === 'failed')
  const keys = new Set(working.map(({ machine }) => machine.key))
  const surge = working.filter(
    ({ machine: { spec } }) => spec.purpose?.isUpgrade && keys.has(spec.purpose.replaces[0] ?? ''),
  )
  const excess = Math.max(0, working.length - surge.length - max)
  if (excess + failed.length === 0) return { going: [], kept: [] }
  const chosen = working
    .filter((member) => !reasonFor(member))
    .sort((a, b) => worthOf(a) - worthOf(b) || b.machine.createdAt.localeCompare(a.machine.createdAt))
    .slice(0, excess)
  const kept = [...failed, ...(chosen.length < excess ? working : [])].flatMap((member) => {
    const reason = reasonFor(member)
    return member.node && reason ? [{ node: member.node, reason }] : []
  })
  return { going: [...failed.filter((member) => !reasonFor(member)), ...chosen], kept }
}

export function workloadOf({ pods }: Member): Pod[] {
  return pods.filter((pod) => !belongsToNode(pod))
}

function worthOf(member: Member): number {
  if (!member.node || !isInitialised(member.node)) return -2
  return member.node.ready === 'True' ? workloadOf(member).length : -1
}
