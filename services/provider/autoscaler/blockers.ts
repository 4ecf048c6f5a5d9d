import type { Context } from '../context.ts'
import { keyOf } from '../kube/objects.ts'
import type { Node } from '../model/node.ts'
import { matchesTerms, selects } from '../model/selectors.ts'
import type { Volume } from '../model/storage.ts'
import { type Budget, belongsToNode, isExpendable, type Pod } from '../model/workloads.ts'
import { MINUTE } from '../runtime/clock.ts'

export type Circumstances = {
  /** Those whose data is on a node's own disk. */
  hostVolumes: Volume[]
  budgetsIn: (namespace: string) => Budget[]
  now: number
}

/** Says why the autoscaler must not evict a pod. */
type Blocker = (pod: Pod, circumstances: Circumstances) => string | undefined

const SYSTEM_POD_GRACE_MS = 60 * MINUTE

const optedOut: Blocker = ({ wishes, startedAt }, { now }) => {
  const isProtected = wishes.protectedMs > 0 && now < (startedAt ?? now) + wishes.protectedMs
  return wishes.eviction === 'refused' || isProtected ? 'is annotated not to be evicted' : undefined
}

const unlessSafe =
  (blocker: Blocker): Blocker =>
  (pod, circumstances) =>
    pod.wishes.eviction === 'allowed' ? undefined : blocker(pod, circumstances)

const unowned: Blocker = (pod) => (pod.controller ? undefined : 'has no controller to recreate it')

const newToTheSystem: Blocker = (pod, circumstances) => {
  const isNew = pod.namespace === 'kube-system' && circumstances.now - pod.createdAt < SYSTEM_POD_GRACE_MS
  return isNew && budgetsOf(pod, circumstances).length === 0
    ? 'is under an hour old, and has no disruption budget'
    : undefined
}

const usesLocalDisk: Blocker = ({ wishes: { localVolume } }) =>
  localVolume && `keeps data on the node, in volume ${localVolume}`

const BLOCKERS = [optedOut, ...[unowned, newToTheSystem, usesLocalDisk].map(unlessSafe)]

/** Why a node has to stay, however idle it is. It is asked again up to the last moment of a removal. */
export function reasonToKeep(node: Node, pods: Pod[], circumstances: Circumstances): string | undefined {
  return (
    reasonToKeepAiling(node, pods, circumstances) ??
    reasonInPods(
      pods.filter((pod) => !isExpendable(pod)),
      BLOCKERS,
      circumstances,
    )
  )
}

/** A person has asked for a smaller pool, so only lasting data and another person's word count against that. */
export function reasonToKeepSurplus(node: Node, pods: Pod[], circumstances: Circumstances): string | undefined {
  return reasonToKeepAiling(node, pods, circumstances) ?? reasonInPods(pods, [optedOut], circumstances)
}

/** A node that does not work is no safer a place for its pods than any other. */
export function reasonToKeepAiling(node: Node, pods: Pod[], { hostVolumes }: Circumstances): string | undefined {
  if (node.tooNew) return 'a later release of Slipway has written it'
  if (node.scaleDownDisabled) return 'it is annotated not to be scaled down'
  const held = hostVolumes.find((volume) => isOn(volume, node, pods))
  return held && `it holds the data of PersistentVolume ${held.name}`
}

export function isBudgetSpent(pod: Pod, circumstances: Circumstances): boolean {
  return budgetsOf(pod, circumstances).some(({ disruptionsAllowed }) => disruptionsAllowed < 1)
}

/** A `hostPath` volume need not name its node. Its data is then wherever its pod runs. */
function isOn({ nodeAffinity, claim }: Volume, node: Node, pods: Pod[]): boolean {
  if (nodeAffinity) return matchesTerms(nodeAffinity, node)
  return pods.some((pod) => claim && pod.namespace === claim.namespace && pod.claims.includes(claim.name))
}

function reasonInPods(pods: Pod[], blockers: Blocker[], circumstances: Circumstances): string | undefined {
  for (const pod of pods) {
    if (belongsToNode(pod) || pod.deletedAt) continue
    for (const blocker of blockers) {
      const reason = blocker(pod, circumstances)
      if (reason) return `pod ${keyOf(pod)} ${reason}`
    }
  }
  return undefined
}

function budgetsOf({ badge }: Pod, { budgetsIn }: Circumstances): Budget[] {
  return budgetsIn(badge.namespace).filter(({ selector }) => selects(selector, badge.labels))
}

export function circumstancesIn({ cluster, clock }: Pick<Context, 'cluster' | 'clock'>): Circumstances {
  return { hostVolumes: cluster.hostVolumes(), budgetsIn: cluster.budgetsIn, now: clock.now() }
}
