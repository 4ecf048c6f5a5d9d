import type { Context } from '../context.ts'
import { isLeaving, type Node } from '../model/node.ts'
import { tolerates } from '../model/selectors.ts'
import { belongsToNode, type Pod } from '../model/workloads.ts'
import { MACHINE_FINALIZER } from '../names.ts'
import { SECOND, timestamp } from '../runtime/clock.ts'
import { messageOf, Outdated } from '../runtime/errors.ts'
import { type Outcome, SETTLED, wait } from '../runtime/work-queue.ts'

/** Has Kubernetes delete a dead node's pods at once. Once the Node is gone, it would take a minute to. */
const OUT_OF_SERVICE = { key: 'node.kubernetes.io/out-of-service', value: 'nodeshutdown', effect: 'NoExecute' }
const PATIENCE_MS = 30 * SECOND

/** Deletes a Node of ours whose machine is gone. */
export async function bury(node: Node, context: Context): Promise<Outcome> {
  const { cluster, kube, events, ledger, clock } = context
  // A kubelet that still reports outweighs a ledger that has been restored from before its machine was made.
  if (!node.finalizers.includes(MACHINE_FINALIZER) || (node.ready === 'True' && !isLeaving(node))) return SETTLED
  ledger.assertCurrent()
  events.normal(node, 'DeletingNode', 'Deleting the Node, because its machine is gone')
  if (node.hasVolumesMounted) {
    // Kubernetes would wait six minutes for the dead kubelet to unmount them, even once the Node is gone.
    await kube.patch(node, { status: { volumesInUse: null } }, '/status')
    return SETTLED
  }
  const pods = cluster.podsOn(node.name).filter(awaitsSuccessor)
  if (pods.length > 0) {
    // No kubelet will confirm their end, and Kubernetes looks for such pods only every 20 s.
    for (const pod of pods) if (pod.deletedAt) await kube.evict(pod, { gracePeriodSeconds: 0 })
    const taint = node.taints.find(({ key }) => key === OUT_OF_SERVICE.key)
    const timeAdded = timestamp(clock)
    if (!taint) await kube.patch(node, { spec: { taints: [...node.taints, { ...OUT_OF_SERVICE, timeAdded }] } })
    if (!taint || clock.now() - Date.parse(taint.timeAdded ?? '') < PATIENCE_MS) return wait(SECOND / 2)
  }
  await remove(node, context)
  return SETTLED
}

/** A ReplicaSet replaces a pod as soon as it is ending. A StatefulSet, and a volume, need it gone. */
function awaitsSuccessor(pod: Pod): boolean {
  if (belongsToNode(pod) || tolerates(pod.shape.placement.tolerations, OUT_OF_SERVICE)) return false
  return !pod.deletedAt || pod.claims.length > 0 || pod.controller?.kind === 'StatefulSet'
}

async function remove(node: Node, { kube, events }: Context): Promise<void> {
  try {
    await (node.deletedAt ? kube.removeFinalizer(node, MACHINE_FINALIZER) : kube.delete(node))
  } catch (error) {
    if (!(error instanceof Outdated)) events.warning(node, 'DeletingNodeFailed', messageOf(error))
    throw error
  }
}
