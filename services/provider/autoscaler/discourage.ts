import type { Context } from '../context.ts'
import { hasTaint, taintsWithout } from '../model/node.ts'
import { CANDIDATE_TAINT } from '../names.ts'
import { SECOND } from '../runtime/clock.ts'
import { inParallel } from '../runtime/parallel.ts'
import type { ServingNode } from './snapshot.ts'

/** Each change has the autoscaler plan again, which makes the next ones. */
const MOST_CHANGES = 20

/**
 * Has the scheduler avoid just the shunned among the nodes, the first of them first. It likes an empty node best, so it
 * would put an evicted pod on the next node to go, or into the spare room, which would then be bought again.
 */
export function discourage(nodes: ServingNode[], shunned: ServingNode[], { kube, clock }: Context): Promise<void> {
  const ours = new Set(nodes.filter(({ pool }) => pool !== undefined))
  const wanted = new Set(shunned)
  const wrong = [...new Set([...shunned, ...ours])].filter(
    (serving) => ours.has(serving) && wanted.has(serving) !== hasTaint(serving.node, CANDIDATE_TAINT),
  )
  const taint = { key: CANDIDATE_TAINT, value: String(Math.floor(clock.now() / SECOND)), effect: 'PreferNoSchedule' }
  return inParallel(wrong.slice(0, MOST_CHANGES), MOST_CHANGES, async (serving) => {
    const others = taintsWithout(serving.node, CANDIDATE_TAINT)
    await kube.patch(serving.node, { spec: { taints: wanted.has(serving) ? [...others, taint] : others } })
  })
}
