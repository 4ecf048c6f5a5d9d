import type { V1DaemonSet, V1Namespace, V1Pod, V1PodDisruptionBudget, V1PodSpec } from '@kubernetes/client-node'
import { defineKind, type Wire } from '../kube/objects.ts'
import { interner } from './interner.ts'
import { type Wishes, wishesOf } from './pod-annotations.ts'
import { asBadge, type Badge, type Shape, shapeOf } from './shape.ts'

type Owner = { kind: string; uid: string }

type PodFields = {
  badge: Badge
  shape: Shape
  wishes: Wishes
  nodeName: string | undefined
  /** The node on which the scheduler keeps room for it, and which it tries first. */
  nominatedTo: string | undefined
  /** What would make another. A mirror pod's is its Node. */
  controller: Owner | undefined
  /** The scheduler has tried it, and found no node. */
  unschedulable: boolean
  /** Undefined while it is not Ready. */
  readySince: number | undefined
  claims: string[]
  createdAt: number
  startedAt: number | undefined
}

const LOWEST_PRIORITY_SERVED = -10
/** That of `system-cluster-critical`. */
const CRITICAL_PRIORITY = 2_000_000_000
const NO_SPEC: Wire<V1PodSpec> = { containers: [] }

const asOwner = interner<Owner>()

/** A pod that has ended takes no room and needs no eviction. */
export const UNFINISHED = 'status.phase!=Succeeded,status.phase!=Failed'

export const POD = defineKind({ apiVersion: 'v1', kind: 'Pod', plural: 'pods' }, (pod: Wire<V1Pod>): PodFields => {
  const { metadata = {}, spec = NO_SPEC, status = {} } = pod
  const { name = '', namespace = '', labels = {}, annotations = {} } = metadata
  const owner = metadata.ownerReferences?.find(({ controller }) => controller)
  const badge = asBadge({ namespace, labels })
  return {
    badge,
    shape: shapeOf(badge, spec),
    wishes: wishesOf(annotations, spec),
    nodeName: spec.nodeName,
    nominatedTo: spec.nodeName ? undefined : status.nominatedNodeName,
    controller: owner && asOwner({ kind: owner.kind, uid: owner.uid }),
    unschedulable: isUnschedulable(pod),
    readySince: readySinceOf(pod),
    claims: claimsOf(name, spec),
    createdAt: timeOf(metadata.creationTimestamp) ?? 0,
    startedAt: timeOf(status.startTime),
  }
})

export const DAEMON_SET = defineKind(
  { apiVersion: 'apps/v1', kind: 'DaemonSet', plural: 'daemonsets' },
  ({ metadata, spec }: Wire<V1DaemonSet>) => {
    const badge = asBadge({ namespace: metadata?.namespace ?? '', labels: spec?.template.metadata?.labels ?? {} })
    return { badge, shape: shapeOf(badge, spec?.template.spec ?? NO_SPEC) }
  },
)

export const BUDGET = defineKind(
  { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', plural: 'poddisruptionbudgets' },
  ({ spec, status }: Wire<V1PodDisruptionBudget>) => ({
    selector: spec?.selector,
    disruptionsAllowed: status?.disruptionsAllowed ?? 0,
  }),
)

export const NAMESPACE = defineKind(
  { apiVersion: 'v1', kind: 'Namespace', plural: 'namespaces' },
  ({ metadata }: Wire<V1Namespace>) => ({ labels: metadata?.labels ?? {} }),
)

export type Pod = ReturnType<typeof POD.trim>
export type Budget = ReturnType<typeof BUDGET.trim>

/** A DaemonSet's pod or a mirror pod: it comes and goes with its node. */
export function belongsToNode({ controller }: Pod): boolean {
  return controller?.kind === 'DaemonSet' || controller?.kind === 'Node'
}

/** Of such low priority that it neither gets a machine nor keeps one. */
export function isExpendable({ shape }: Pod): boolean {
  return shape.priority < LOWEST_PRIORITY_SERVED
}

export function isCritical({ shape }: Pod): boolean {
  return shape.priority >= CRITICAL_PRIORITY
}

export function wantsMachine(pod: Pod): boolean {
  return pod.unschedulable && !isExpendable(pod) && !belongsToNode(pod)
}

function isUnschedulable({ metadata, spec, status }: Wire<V1Pod>): boolean {
  if (spec?.nodeName || metadata?.deletionTimestamp) return false
  const scheduled = status?.conditions?.find(({ type }) => type === 'PodScheduled')
  return scheduled?.status === 'False' && scheduled.reason === 'Unschedulable'
}

function readySinceOf({ status }: Wire<V1Pod>): number | undefined {
  const ready = status?.conditions?.find(({ type }) => type === 'Ready')
  return ready?.status === 'True' ? (timeOf(ready.lastTransitionTime) ?? 0) : undefined
}

function claimsOf(pod: string, { volumes = [] }: Wire<V1PodSpec>): string[] {
  return volumes.flatMap(({ name, persistentVolumeClaim, ephemeral }) =>
    ephemeral ? `${pod}-${name}` : (persistentVolumeClaim?.claimName ?? []),
  )
}

function timeOf(timestamp: string | undefined): number | undefined {
  return timestamp ? Date.parse(timestamp) : undefined
}
