import type { Resource } from '../../../plugins/sdk/index.ts'
import { keyOf } from '../kube/objects.ts'
import { leavingTaint, type Node } from '../model/node.ts'
import { tolerates } from '../model/selectors.ts'
import type { VolumeAttachment } from '../model/storage.ts'
import { belongsToNode, isCritical, type Pod } from '../model/workloads.ts'
import { MINUTE, SECOND } from '../runtime/clock.ts'
import { type Circumstances, reasonToKeep, reasonToKeepAiling, reasonToKeepSurplus } from './blockers.ts'

/** A leaving Node and what still depends on it. All of it can be read again after a restart. */
export type Departure = Circumstances & {
  node: Node
  machine: Pick<Resource<'machine'>, 'key' | 'state'>
  elapsedMs: number
  pods: Pod[]
  attachments: VolumeAttachment[]
  /** Those that it has to leave before it is drained. */
  balancers: Resource<'load_balancer'>[]
  /** How long it has been in no balancer. */
  unbalancedMs: number
  /** The machines that were bought to take its pods, and are still on their way. */
  successors: string[]
  /** What it is to its pool: `needed` to reach `min`, `surplus` when the pool has no place for it, or else `optional`. */
  standing: 'needed' | 'optional' | 'surplus'
}

type Wait = { action: 'wait'; on: string; evict: Pod[] }

type Step = { action: 'undo'; reason: string } | Wait | { action: 'release' }

type Stage = (departure: Departure) => Wait | undefined

const DRAIN_TIMEOUT_MS = 10 * MINUTE
/** All that a node under repair gets: its kubelet may be too ill to end a pod. */
const REPAIR_DRAIN_MS = 2 * MINUTE
const BALANCER_TIMEOUT_MS = 2 * MINUTE
const DEFAULT_DRAIN_SECONDS = 15
const SUCCESSOR_TIMEOUT_MS = 5 * MINUTE
const DELETION_DELAY_MS = 2 * MINUTE
/** A pod this far past its own deadline is not going to end. */
const STUCK_POD_MS = MINUTE
/** The scheduler may be about to bind a pod that it placed just before the taint. The taint's time is in whole seconds. */
const SCHEDULER_LAG_MS = 3 * SECOND

const waitOn = (on: string, evict: Pod[] = []): Wait => ({ action: 'wait', on, evict })

/** This is also when scale-up sees whether the pods need a machine. */
const settling: Stage = ({ elapsedMs }) => (elapsedMs < SCHEDULER_LAG_MS ? waitOn('the scheduler') : undefined)

const succession: Stage = ({ successors: [successor], elapsedMs }) =>
  successor && elapsedMs < SUCCESSOR_TIMEOUT_MS ? waitOn(`machine ${successor}`) : undefined

const balancers: Stage = ({ balancers, machine, elapsedMs }) => {
  // A pending balancer may still be sending to a member that its spec has dropped.
  const balancer = balancers.find(({ spec, phase }) =>
    phase === 'pending' && elapsedMs < BALANCER_TIMEOUT_MS
      ? true
      : phase !== 'deleting' && spec.members.some((member) => member.machine === machine.key),
  )
  return balancer && waitOn(`load balancer ${keyOf(balancer.subject ?? balancer)}`)
}

const wave =
  (isInWave: (pod: Pod) => boolean): Stage =>
  (departure) => {
    const { now } = departure
    const pods = departure.pods.filter(
      (pod) => isInWave(pod) && mustLeave(pod, departure) && now - (pod.deletedAt ?? now) < STUCK_POD_MS,
    )
    return (
      pods[0] &&
      waitOn(
        `pod ${keyOf(pods[0])}`,
        pods.filter((pod) => !pod.deletedAt),
      )
    )
  }

const detachment: Stage = ({ attachments: [attachment] }) =>
  attachment && waitOn(`volume ${attachment.volumeName} to detach`)

/** A node also forwards connections to pods elsewhere, but for a Service whose nodes are probed for pods of their own. */
const connections: Stage = ({ balancers, unbalancedMs }) => {
  const balancer = balancers.find(
    ({ subject, spec }) =>
      subject && !spec.healthCheck && unbalancedMs < (spec.drainSeconds ?? DEFAULT_DRAIN_SECONDS) * SECOND,
  )
  return balancer?.subject && waitOn(`the connections of ${keyOf(balancer.subject)}`)
}

const delay: Stage = ({ node, elapsedMs }) =>
  node.delaysDeletion && elapsedMs < DELETION_DELAY_MS ? waitOn('its delay-deletion annotation') : undefined

/** A critical DaemonSet may be the CSI driver that has to unmount the others' volumes. */
const isLast = (pod: Pod): boolean => isCritical(pod) && belongsToNode(pod) && pod.claims.length === 0

const DRAIN = [
  wave((pod) => !isCritical(pod) && !belongsToNode(pod)),
  wave((pod) => !isCritical(pod)),
  wave((pod) => !isLast(pod)),
]
const IN_ORDER = [settling, succession, balancers, ...DRAIN, detachment, connections, wave(isLast), delay]

/** The order is: leave the balancers, drain, wait for the volumes to detach, release. A Node's deletion or notice is never undone. */
export function nextStep(departure: Departure): Step {
  const { node, standing, elapsedMs } = departure
  const isDoomed = node.deletedAt !== undefined || node.reclaimed
  const reason = isDoomed ? undefined : reasonToStay(departure)
  if (reason) return { action: 'undo', reason }
  const step = stagesFor(departure)
    .map((stage) => stage(departure))
    .find(Boolean)
  const isOptional = !isDoomed && standing !== 'surplus'
  if (step && isOptional && elapsedMs > DRAIN_TIMEOUT_MS)
    return { action: 'undo', reason: `it waited too long for ${step.on}` }
  return step ?? { action: 'release' }
}

function stagesFor({ node, machine, standing, elapsedMs }: Departure): Stage[] {
  // The machine has a minute or two left, so its pods wait for neither a successor nor a balancer.
  if (node.reclaimed) return node.ready === 'True' ? [...DRAIN, detachment, balancers] : []
  if (node.removal === 'ailing' && !node.deletedAt) {
    return elapsedMs < REPAIR_DRAIN_MS && machine.state?.status === 'running' ? [balancers, ...DRAIN] : []
  }
  if (!node.deletedAt && standing !== 'surplus') return IN_ORDER
  // A kubelet that does not answer will neither end a pod nor unmount a disk.
  if (node.ready !== 'True') return []
  return elapsedMs > DRAIN_TIMEOUT_MS ? DRAIN : IN_ORDER
}

function reasonToStay(departure: Departure): string | undefined {
  const { node, standing, pods } = departure
  if (node.removal === 'ailing')
    return node.ready === 'True' ? 'it is Ready again' : reasonToKeepAiling(node, pods, departure)
  if (standing === 'needed') return 'its pool would fall below its min'
  if (standing === 'surplus') return reasonToKeepSurplus(node, pods, departure)
  return reasonToKeep(node, pods, departure)
}

/** A pod that tolerates the taint may be put straight back. It is evicted once, or if it is a DaemonSet's, not at all. */
function mustLeave(pod: Pod, { now, elapsedMs }: Departure): boolean {
  if (pod.controller?.kind === 'Node') return false
  if (pod.claims.length > 0) return true
  const comesBack = tolerates(pod.shape.placement.tolerations, leavingTaint(now - elapsedMs))
  if (belongsToNode(pod)) return !comesBack && !pod.wishes.outlastsDrain
  return !comesBack || pod.createdAt <= now - elapsedMs
}
