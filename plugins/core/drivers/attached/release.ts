import type { ClusterApi, Manifest } from '../../../kit/bootstrap/index.ts'
import type { JsonObject } from '../../../sdk/index.ts'
import { DRIVER } from '../retention.ts'
import { hasSnapshots } from '../volume-snapshots.ts'

// With the provider gone, nobody would ever take its finalizers away.

const SNAPSHOTS = 'snapshot.storage.k8s.io/v1'

const finalizersOf = ({ metadata }: Manifest): string[] => (metadata.finalizers as string[] | undefined) ?? []

async function letGo(api: ClusterApi, object: Manifest, finalizer: string, change: JsonObject = {}): Promise<void> {
  const finalizers = finalizersOf(object).filter((name) => name !== finalizer)
  const resourceVersion = String(object.metadata.resourceVersion)
  await api.patch(object, { ...change, metadata: { finalizers, resourceVersion } })
}

async function heldBy(api: ClusterApi, finalizer: string, kind: string, apiVersion = 'v1'): Promise<Manifest[]> {
  return (await api.list({ apiVersion, kind })).filter((object) => finalizersOf(object).includes(finalizer))
}

async function removeHeld(api: ClusterApi, finalizer: string, kind: string, apiVersion?: string): Promise<void> {
  for (const object of await heldBy(api, finalizer, kind, apiVersion)) await api.delete(object)
  for (const object of await heldBy(api, finalizer, kind, apiVersion)) await letGo(api, object, finalizer)
}

async function releaseServices(api: ClusterApi): Promise<void> {
  const finalizer = 'slipway.io/load-balancer'
  const unbalanced = { status: { loadBalancer: { ingress: null } } }
  for (const service of await heldBy(api, finalizer, 'Service')) await api.patch(service, unbalanced, '/status')
  for (const service of await heldBy(api, finalizer, 'Service')) await letGo(api, service, finalizer)
}

async function releaseVolumes(api: ClusterApi): Promise<void> {
  for (const volume of await api.list({ apiVersion: 'v1', kind: 'PersistentVolume' })) {
    const { csi, persistentVolumeReclaimPolicy: policy } = Object(volume.spec)
    if (csi?.driver !== DRIVER) continue
    const isReclaimed = policy === 'Delete' && Object(volume.status).phase === 'Released'
    const spec = { persistentVolumeReclaimPolicy: isReclaimed ? policy : 'Retain' }
    await letGo(api, volume, 'external-provisioner.volume.kubernetes.io/finalizer', { spec })
    if (isReclaimed) await api.delete(volume)
  }
}

async function releaseSnapshots(api: ClusterApi): Promise<void> {
  const [own, bound] = ['slipway.io/snapshot', 'snapshot.storage.kubernetes.io/volumesnapshotcontent-bound-protection']
  for (const snapshot of await heldBy(api, own, 'VolumeSnapshot', SNAPSHOTS)) await letGo(api, snapshot, own)
  for (const content of await heldBy(api, bound, 'VolumeSnapshotContent', SNAPSHOTS)) {
    if (Object(content.spec).driver === DRIVER) await letGo(api, content, bound, { spec: { deletionPolicy: 'Retain' } })
  }
}

/** Removes the Nodes whose machines are gone, and hands what holds data over to the cluster's owner. */
export async function releaseObjects(api: ClusterApi): Promise<void> {
  await removeHeld(api, 'slipway.io/machine', 'Node')
  await removeHeld(api, 'external-attacher/csi-slipway-io', 'VolumeAttachment', 'storage.k8s.io/v1')
  await releaseServices(api)
  await releaseVolumes(api)
  if (await hasSnapshots(api)) await releaseSnapshots(api)
}
