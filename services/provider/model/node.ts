import type { V1Node, V1NodeAddress, V1Taint } from '@kubernetes/client-node'
import { type Amounts, parseAmounts } from '../../client/quantity.ts'
import { defineKind, isNews, type Wire } from '../kube/objects.ts'
import {
  AUTOSCALER,
  CANDIDATE_TAINT,
  HELD_UP_ANNOTATION,
  LEAVING_TAINT,
  OPENING_ANNOTATION,
  RECLAIMED_ANNOTATION,
  REMOVAL_ANNOTATION,
  UNINITIALIZED_TAINT,
} from '../names.ts'
import { SECOND } from '../runtime/clock.ts'
import type { Labels } from './selectors.ts'

export type Taint = Wire<V1Taint>

type NodeFields = {
  labels: Labels
  taints: Taint[]
  providerId: string | undefined
  podCidr: string | undefined
  /** The kubelet's `--node-ip`. */
  providedIp: string | undefined
  addresses: V1NodeAddress[]
  allocatable: Amounts
  cordoned: boolean
  /** It is new, and the cordon is the provider's. */
  opening: boolean
  /** `False` comes from a kubelet that is running; `Unknown` means that it has gone quiet. */
  ready: string
  readyChangedAt: number
  scaleDownDisabled: boolean
  /** Someone has asked for a little time between its drain and the deletion of its machine. */
  delaysDeletion: boolean
  /** Why the provider is removing it. */
  removal: string | undefined
  /** Why the node that it replaces cannot go. */
  heldUp: string | undefined
  /** Its cloud is about to take its machine back. */
  reclaimed: boolean
  /** As its kubelet last reported. */
  hasVolumesMounted: boolean
}

export const NODE = defineKind(
  { apiVersion: 'v1', kind: 'Node', plural: 'nodes' },
  ({ metadata = {}, spec = {}, status = {} }: Wire<V1Node>): NodeFields => {
    const { labels = {}, annotations = {} } = metadata
    const ready = status.conditions?.find(({ type }) => type === 'Ready')
    return {
      labels,
      taints: spec.taints ?? [],
      providerId: spec.providerID,
      podCidr: spec.podCIDR,
      providedIp: annotations['alpha.kubernetes.io/provided-node-ip'],
      addresses: status.addresses ?? [],
      allocatable: parseAmounts(status.allocatable),
      cordoned: spec.unschedulable === true,
      opening: OPENING_ANNOTATION in annotations,
      ready: ready?.status ?? 'False',
      readyChangedAt: ready?.lastTransitionTime ? Date.parse(ready.lastTransitionTime) : 0,
      scaleDownDisabled: [
        annotations[`${AUTOSCALER}/scale-down-disabled`],
        annotations['karpenter.sh/do-not-disrupt'],
      ].includes('true'),
      delaysDeletion: Object.keys(annotations).some((key) => key.startsWith(`delay-deletion.${AUTOSCALER}/`)),
      removal: annotations[REMOVAL_ANNOTATION],
      heldUp: annotations[HELD_UP_ANNOTATION],
      reclaimed: RECLAIMED_ANNOTATION in annotations,
      hasVolumesMounted: Boolean(status.volumesInUse?.length),
    }
  },
)

export type Node = ReturnType<typeof NODE.trim>

export function hasTaint(node: Node, key: string): boolean {
  return node.taints.some((taint) => taint.key === key)
}

/** Something on the node takes such a taint away once it has started. */
export function isStartupTaint({ key }: Pick<Taint, 'key'>): boolean {
  return key.startsWith(`startup-taint.${AUTOSCALER}/`) || key.startsWith(`ignore-taint.${AUTOSCALER}/`)
}

export function isInitialised(node: Node): boolean {
  return node.providerId !== undefined && !hasTaint(node, UNINITIALIZED_TAINT)
}

export function taintsWithout(node: Node, key: string): Taint[] {
  return node.taints.filter((taint) => taint.key !== key)
}

export function leavingTaint(now: number): Taint {
  return { key: LEAVING_TAINT, value: String(Math.floor(now / SECOND)), effect: 'NoSchedule' }
}

/** When the Node's removal began, whether the autoscaler or a person asked for it. */
export function leavingSince(node: Node): number | undefined {
  const taint = node.taints.find(({ key }) => key === LEAVING_TAINT)
  return node.deletedAt ?? (taint && (Number(taint.value) || 0) * SECOND)
}

export function isLeaving(node: Node): boolean {
  return leavingSince(node) !== undefined
}

/** Whether a change could alter a plan, which scale-down's own soft taint cannot. */
export function isNewsToPlans({ before, after }: { before: Node | undefined; after: Node | undefined }): boolean {
  const planned = (node: Node | undefined): Node | undefined =>
    node && { ...node, taints: taintsWithout(node, CANDIDATE_TAINT) }
  return isNews({ before: planned(before), after: planned(after) })
}
