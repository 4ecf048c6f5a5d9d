import { FORMAT_MARKS } from '../../../plugins/sdk/release.ts'
import { keyOf } from '../kube/objects.ts'
import type { ClusterView } from '../model/cluster.ts'
import type { Snapshot, SnapshotClass, WireContent } from '../model/snapshots.ts'
import { CONTENT_FINALIZER, DRIVER } from '../names.ts'
import type { Checked } from '../runtime/errors.ts'
import { boundTo } from '../volumes/disks.ts'

type View = Pick<ClusterView, 'claims' | 'volumes' | 'releasedBy' | 'snapshotClasses'>

/** The content that has a snapshot taken of a claim. Undefined when the claim's volume is another driver's. */
export function contentFor(snapshot: Snapshot, view: View): Checked<WireContent | undefined> {
  const { api, namespace, name, uid, claimName = '', contentName } = snapshot
  const key = keyOf({ namespace, name: claimName })
  const claim = view.claims.get(key)
  // The claim may have been deleted after the snapshot was asked for, while no provider ran.
  const volume = claim ? boundTo(claim, view) : view.releasedBy(key)[0]
  if (!volume) return { problem: `Claim ${claimName} ${claim ? 'is not bound yet' : 'does not exist'}.` }
  if (!volume.disk) return { value: undefined }
  const chosen = classOf(snapshot, view)
  if (chosen.problem !== undefined) return chosen
  const spec = {
    driver: DRIVER,
    deletionPolicy: chosen.value.deletionPolicy,
    volumeSnapshotClassName: chosen.value.name,
    source: { volumeHandle: volume.disk },
    sourceVolumeMode: volume.mode,
    volumeSnapshotRef: { apiVersion: api.apiVersion, kind: api.kind, namespace, name, uid },
  }
  return {
    value: { metadata: { name: contentName, annotations: FORMAT_MARKS, finalizers: [CONTENT_FINALIZER] }, spec },
  }
}

function classOf({ className }: Snapshot, { snapshotClasses }: View): Checked<SnapshotClass> {
  const defaults = snapshotClasses.all().filter(({ driver, isDefault }) => driver === DRIVER && isDefault)
  if (className === undefined && defaults.length !== 1) {
    return {
      problem: `${DRIVER} has ${defaults.length} default VolumeSnapshotClasses. Set spec.volumeSnapshotClassName.`,
    }
  }
  const found = className === undefined ? defaults[0] : snapshotClasses.get(className)
  if (!found) return { problem: `VolumeSnapshotClass ${className} does not exist.` }
  const { name, driver, parameters } = found
  if (driver !== DRIVER)
    return { problem: `VolumeSnapshotClass ${name} is for ${driver}, but the claim is of ${DRIVER}.` }
  if (parameters.length === 0) return { value: found }
  return { problem: `VolumeSnapshotClass ${name} has the unknown parameter ${parameters.join(', ')}. It takes none.` }
}
