import type { V1NodeSelectorTerm } from '@kubernetes/client-node'
import { keyOf } from '../kube/objects.ts'
import type { ClusterView } from '../model/cluster.ts'
import { plus } from '../model/quantity.ts'
import type { Shape } from '../model/shape.ts'
import type { Pod } from '../model/workloads.ts'
import { DRIVER } from '../names.ts'
import type { Checked } from '../runtime/errors.ts'
import { DISK_SLOTS } from './host.ts'

type Storage = Pick<ClusterView, 'claims' | 'volumes' | 'storageClasses'>
type Need = { nodeAffinity: V1NodeSelectorTerm[] | undefined; isDisk: boolean }

/** A pod's shape, with the zones and the attachment slots that its claims need. */
export function shapeWithVolumes(pod: Pod, storage: Storage): Checked<Shape> {
  let { shape } = pod
  for (const name of pod.claims) {
    const need = needOf(keyOf({ namespace: pod.namespace, name }), storage)
    if (need.problem !== undefined) return need
    const { nodeAffinity, isDisk } = need.value
    if (nodeAffinity?.length) shape = { ...shape, nodeAffinity: [...shape.nodeAffinity, nodeAffinity] }
    if (isDisk) shape = { ...shape, requests: plus(shape.requests, { [DISK_SLOTS]: 1 }) }
  }
  return { value: shape }
}

function needOf(key: string, { claims, volumes, storageClasses }: Storage): Checked<Need> {
  const claim = claims.get(key)
  if (!claim || claim.deletedAt) return { problem: `its claim ${key} does not exist, or is being deleted` }
  const volume = volumes.get(claim.spec.volumeName ?? '')
  if (volume) return { value: { nodeAffinity: volume.nodeAffinity, isDisk: volume.disk !== undefined } }
  const storageClass = storageClasses.get(claim.className)
  if (claim.spec.volumeName || !storageClass?.waitsForPod) return { problem: `its claim ${key} is not bound` }
  return { value: { nodeAffinity: storageClass.nodeAffinity, isDisk: storageClass.provisioner === DRIVER } }
}
