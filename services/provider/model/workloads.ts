import type { V1DaemonSet, V1Pod, V1PodDisruptionBudget, V1PodSpec } from '@kubernetes/client-node'
import { defineKind, type Wire } from '../kube/objects.ts'
import type { Labels } from './selectors.ts'
import { type Shape, shapeOf } from './shape.ts'

type PodFields = {
  shape: Shape
  nodeName: string | undefined
  /** What would make another. A mirror pod's is its Node. */
  controller: { kind: string; uid: string } | undefined
  /** The scheduler has tried it, found no node, and is not making room by preemption. */
  unschedulable: boolean
  /** Of such low priority that it neither gets a machine nor keeps one. */
  expendable: boolean
  claims: string[]
  /** What its annotations say about evicting it. */
  eviction: 'allowed' | 'refused' | undefined
  /** The name of a volume whose data would be lost with the node. */
  localVolume: string | undefined
}

const AUTOSCALER = 'cluster-autoscaler.kubernetes.io'
const LOWEST_PRIORITY_SERVED = -10
const NO_SPEC: Wire<V1PodSpec> = { containers: [] }

/** A pod that has ended takes no room and needs no eviction. */
export const UNFINISHED = 'status.phase!=Succeeded,status.phase!=Failed'

export const POD = defineKind({ apiVersion: 'v1', kind: 'Pod', plural: 'pods' }, (pod: Wire<V1Pod>): PodFields => {
  const { metadata = {}, spec = NO_SPEC } = pod
  const { name = '', namespace = '', labels = {}, annotations = {} } = metadata
  const owner = metadata.ownerReferences?.find(({ controller }) => controller)
  return {
    shape: shapeOf(namespace, labels, spec),
    nodeName: spec.nodeName,
    controller: owner && { kind: owner.kind, uid: owner.uid },
    unschedulable: isUnschedulable(pod),
    expendable: (spec.priority ?? 0) < LOWEST_PRIORITY_SERVED,
    claims: claimsOf(name, spec),
    eviction: evictionOf(annotations),
    localVolume: localVolumeOf(spec, annotations),
  }
})

export const DAEMON_SET = defineKind(
  { apiVersion: 'apps/v1', kind: 'DaemonSet', plural: 'daemonsets' },
  ({ metadata, spec }: Wire<V1DaemonSet>) => ({
    shape: shapeOf(metadata?.namespace ?? '', spec?.template.metadata?.labels ?? {}, spec?.template.spec ?? NO_SPEC),
  }),
)

export const BUDGET = defineKind(
  { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', plural: 'poddisruptionbudgets' },
  ({ spec, status }: Wire<V1PodDisruptionBudget>) => ({
    selector: spec?.selector,
    disruptionsAllowed: status?.disruptionsAllowed ?? 0,
  }),
)

export type Pod = ReturnType<typeof POD.trim>
export type DaemonSet = ReturnType<typeof DAEMON_SET.trim>
export type Budget = ReturnType<typeof BUDGET.trim>

/** A DaemonSet's pod or a mirror pod: it comes and goes with its node. */
export function belongsToNode({ controller }: Pod): boolean {
  return controller?.kind === 'DaemonSet' || controller?.kind === 'Node'
}

export function wantsMachine(pod: Pod): boolean {
  return pod.unschedulable && !pod.expendable && !belongsToNode(pod)
}

function isUnschedulable({ metadata, spec, status }: Wire<V1Pod>): boolean {
  if (spec?.nodeName || metadata?.deletionTimestamp || status?.nominatedNodeName) return false
  const scheduled = status?.conditions?.find(({ type }) => type === 'PodScheduled')
  return scheduled?.status === 'False' && scheduled.reason === 'Unschedulable'
}

function claimsOf(pod: string, { volumes = [] }: Wire<V1PodSpec>): string[] {
  return volumes.flatMap(({ name, persistentVolumeClaim, ephemeral }) =>
    ephemeral ? `${pod}-${name}` : (persistentVolumeClaim?.claimName ?? []),
  )
}

/** A value that is not a plain yes, such as `on-completion` or a duration, counts as a refusal. */
function evictionOf(annotations: Labels): PodFields['eviction'] {
  if ((annotations['karpenter.sh/do-not-disrupt'] ?? 'false') !== 'false') return 'refused'
  const safe = annotations[`${AUTOSCALER}/safe-to-evict`]
  if (safe === undefined) return undefined
  return safe === 'true' ? 'allowed' : 'refused'
}

function localVolumeOf({ volumes = [] }: Wire<V1PodSpec>, annotations: Labels): string | undefined {
  const disposable = (annotations[`${AUTOSCALER}/safe-to-evict-local-volumes`] ?? '')
    .split(',')
    .map((name) => name.trim())
  const local = volumes.filter(({ hostPath, emptyDir }) => hostPath || (emptyDir && emptyDir.medium !== 'Memory'))
  return local.find(({ name }) => !disposable.includes(name))?.name
}
