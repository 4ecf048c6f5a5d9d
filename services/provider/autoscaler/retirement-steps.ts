import type { Resource } from '../../../plugins/sdk/index.ts'
import { keyOf } from '../kube/objects.ts'
import type { Node } from '../model/node.ts'
import type { Volume, VolumeAttachment } from '../model/storage.ts'
import { belongsToNode, type Pod } from '../model/workloads.ts'
import { MINUTE, SECOND } from '../runtime/clock.ts'
import { reasonToKeep, reasonToKeepSurplus } from './blockers.ts'

/** A leaving Node and what still depends on it. All of it can be read again after a restart. */
export type Departure = {
  node: Node
  /** Its machine's key. */
  machine: string
  now: number
  elapsedMs: number
  pods: Pod[]
  attachments: VolumeAttachment[]
  volumes: Volume[]
  balancers: Resource<'load_balancer'>[]
  /** What it is to its pool: `needed` to reach `min`, `surplus` when the pool has no place for it, or else `spare`. */
  standing: 'needed' | 'spare' | 'surplus'
}

export type Step =
  { action: 'undo'; reason: string } | { action: 'wait'; on: string; evict: Pod[] } | { action: 'release' }

const DRAIN_TIMEOUT_MS = 10 * MINUTE
const BALANCER_TIMEOUT_MS = 2 * MINUTE
/** A pod this far past its own deadline is not going to end. */
const STUCK_POD_MS = MINUTE
/** The scheduler may be about to bind a pod that it placed just before the taint. */
const SCHEDULER_LAG_MS = 3 * SECOND

/** The order is: leave the balancers, drain, wait for the volumes to detach, release. A Node's deletion is never undone. */
export function nextStep(departure: Departure): Step {
  const { node, standing, elapsedMs } = departure
  const reason = node.deletedAt ? undefined : reasonToStay(departure)
  if (reason) return { action: 'undo', reason }
  const isOverdue = elapsedMs > DRAIN_TIMEOUT_MS
  if (node.deletedAt || standing === 'surplus') {
    // A kubelet that does not answer will neither end a pod nor unmount a disk.
    if (node.ready !== 'True') return { action: 'release' }
    return (
      waitingStep(isOverdue ? { ...departure, balancers: [], attachments: [] } : departure) ?? { action: 'release' }
    )
  }
  const step = waitingStep(departure)
  if (step && isOverdue) return { action: 'undo', reason: `it waited too long for ${step.on}` }
  return step ?? { action: 'release' }
}

function reasonToStay({ node, standing, pods, volumes }: Departure): string | undefined {
  if (standing === 'needed') return 'its pool would fall below its min'
  if (standing === 'surplus') return reasonToKeepSurplus(node, pods, volumes)
  const valued = pods.filter((pod) => !pod.expendable)
  return reasonToKeep(node, valued, volumes)
}

function waitingStep(departure: Departure): (Step & { action: 'wait' }) | undefined {
  const { machine, now, elapsedMs, attachments, balancers } = departure
  // A pending balancer may still be sending to a member that its spec has dropped.
  const balancer = balancers.find(({ spec, phase }) =>
    phase === 'pending' && elapsedMs < BALANCER_TIMEOUT_MS
      ? true
      : phase !== 'deleting' && spec.members.some((member) => member.machine === machine),
  )
  if (balancer) return { action: 'wait', on: `load balancer ${keyOf(balancer.subject ?? balancer)}`, evict: [] }

  const pods = departure.pods.filter((pod) => mustLeave(pod) && now - (pod.deletedAt ?? now) < STUCK_POD_MS)
  if (pods[0]) return { action: 'wait', on: `pod ${keyOf(pods[0])}`, evict: pods.filter((pod) => !pod.deletedAt) }

  if (attachments[0]) return { action: 'wait', on: `volume ${attachments[0].volumeName} to detach`, evict: [] }
  return elapsedMs < SCHEDULER_LAG_MS ? { action: 'wait', on: 'the scheduler', evict: [] } : undefined
}

/** A DaemonSet's pod serves the others to the end, unless it would keep a disk attached. */
function mustLeave(pod: Pod): boolean {
  return !belongsToNode(pod) || pod.claims.length > 0
}
