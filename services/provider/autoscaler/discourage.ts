import type { Context } from '../context.ts'
import { hasTaint, taintsWithout } from '../model/node.ts'
import { CANDIDATE_TAINT } from '../names.ts'
import { SECOND } from '../runtime/clock.ts'
import { Outdated } from '../runtime/errors.ts'
import { inParallel } from '../runtime/parallel.ts'
import type { ServingNode } from './snapshot.ts'

const MOST_AT_ONCE = 16

/**
 * Has the scheduler avoid just the shunned among the nodes. It likes an empty node best, so it
 * would put an evicted pod on the next node to go, or into the spare room, which would then be bought again.
 */
export function discourage(nodes: ServingNode[], shunned: ServingNode[], { kube, clock }: Context): Promise<void> {
  const wanted = new Set(shunned)
  const wrong = nodes.filter(
    (serving) =>
      serving.pool && !serving.node.tooNew && wanted.has(serving) !== hasTaint(serving.node, CANDIDATE_TAINT),
  )
  const taint = { key: CANDIDATE_TAINT, value: String(Math.floor(clock.now() / SECOND)), effect: 'PreferNoSchedule' }
  return inParallel(wrong, MOST_AT_ONCE, async (serving) => {
    const others = taintsWithout(serving.node, CANDIDATE_TAINT)
    const taints = wanted.has(serving) ? [...others, taint] : others
    // A node that has just changed is seen to by the next plan.
    await kube.patch(serving.node, { spec: { taints } }).catch((error: unknown) => {
      if (!(error instanceof Outdated)) throw error
    })
  })
}
