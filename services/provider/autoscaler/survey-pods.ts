import type { Context } from '../context.ts'
import type { Pod } from '../model/workloads.ts'
import { SCHEDULER_PATIENCE_MS } from './refusals.ts'
import type { Unhelped } from './snapshot.ts'
import { awaitsDisk, withVolumes } from './volume-needs.ts'

type Sources = Pick<Context, 'cluster' | 'clock'>

/** Sorts the unschedulable pods by whether a machine could help. The oldest come first, so that they keep their seats. */
export function surveyPods({ cluster, clock }: Sources): { unbound: Pod[]; stuck: Unhelped[] } {
  const unbound: Pod[] = []
  const stuck: Unhelped[] = []
  for (const pod of cluster.podsWaiting().sort((a, b) => a.createdAt - b.createdAt || (a.uid < b.uid ? -1 : 1))) {
    const { scaleUpDelayMs } = pod.wishes
    const checked = withVolumes(pod, cluster)
    if (checked.problem !== undefined) stuck.push({ pods: [pod], reason: checked.problem })
    else if (scaleUpDelayMs === 0 || clock.now() >= pod.createdAt + scaleUpDelayMs) unbound.push(checked.value)
    else stuck.push({ pods: [pod], reason: 'its pod-scale-up-delay is not over' })
  }
  return { unbound, stuck }
}

/** The scheduler does not always clear a nomination that came to nothing, so one is believed only for a while. */
export class Nominations {
  /** By pod and node. */
  #since = new Map<string, number>()

  /** The pods for which the scheduler keeps room. */
  among(unbound: Pod[], { cluster, clock }: Sources): Set<Pod> {
    const [now, known] = [clock.now(), this.#since]
    this.#since = new Map()
    const nominees = unbound.filter((pod) => {
      const node = cluster.nodes.get(pod.nominatedTo ?? '')
      if (!node) return false
      if (awaitsDisk(pod, cluster)) return true
      const since = known.get(pod.uid + node.uid) ?? now
      this.#since.set(pod.uid + node.uid, since)
      // The pods that it has preempted may take their time to end.
      const isEnding = ({ deletedAt }: Pod): boolean => now - (deletedAt ?? 0) < SCHEDULER_PATIENCE_MS
      return now - since < SCHEDULER_PATIENCE_MS || cluster.podsOn(node.name).some(isEnding)
    })
    return new Set(nominees)
  }
}
