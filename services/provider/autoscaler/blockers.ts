import { keyOf } from '../kube/objects.ts'
import type { Node } from '../model/node.ts'
import { matchesTerms, selects } from '../model/selectors.ts'
import type { Volume } from '../model/storage.ts'
import { type Budget, belongsToNode, type Pod } from '../model/workloads.ts'

/** Says why the autoscaler must not evict a pod. */
type Blocker = (pod: Pod) => string | undefined

const optedOut: Blocker = (pod) => (pod.eviction === 'refused' ? 'is annotated not to be evicted' : undefined)
const unowned: Blocker = (pod) => (pod.controller ? undefined : 'has no controller to recreate it')
const usesLocalDisk: Blocker = (pod) => pod.localVolume && `keeps data on the node, in volume ${pod.localVolume}`

/** Why a node has to stay, however idle it is. It is asked again up to the last moment of a removal. */
export function reasonToKeep(node: Node, pods: Pod[], volumes: Volume[]): string | undefined {
  return reasonInNode(node, pods, volumes) ?? reasonInPods(pods, [optedOut, unowned, usesLocalDisk])
}

/** A person has asked for a smaller pool, so only lasting data and another person's word count against that. */
export function reasonToKeepSurplus(node: Node, pods: Pod[], volumes: Volume[]): string | undefined {
  return reasonInNode(node, pods, volumes) ?? reasonInPods(pods, [optedOut])
}

function reasonInNode(node: Node, pods: Pod[], volumes: Volume[]): string | undefined {
  if (node.scaleDownDisabled) return 'it is annotated not to be scaled down'
  const held = volumes.find((volume) => volume.hostBound && isOn(volume, node, pods))
  return held && `it holds the data of PersistentVolume ${held.name}`
}

/** A `hostPath` volume need not name its node. Its data is then wherever its pod runs. */
function isOn({ nodeAffinity, claim }: Volume, node: Node, pods: Pod[]): boolean {
  if (nodeAffinity) return matchesTerms(nodeAffinity, node)
  return pods.some((pod) => claim && pod.namespace === claim.namespace && pod.claims.includes(claim.name))
}

function reasonInPods(pods: Pod[], blockers: Blocker[]): string | undefined {
  for (const pod of pods) {
    if (belongsToNode(pod) || pod.deletedAt || pod.eviction === 'allowed') continue
    const reason = blockers.map((blocker) => blocker(pod)).find(Boolean)
    if (reason) return `pod ${keyOf(pod)} ${reason}`
  }
  return undefined
}

export function isBudgetSpent(pod: Pod, budgets: Budget[]): boolean {
  return budgets.some(
    ({ namespace, selector, disruptionsAllowed }) =>
      disruptionsAllowed < 1 && namespace === pod.namespace && selects(selector, pod.shape.labels),
  )
}
