import type { V1PersistentVolume } from '@kubernetes/client-node'
import type { Volume as Disk } from '../../../plugins/sdk/index.ts'
import type { Wire } from '../kube/objects.ts'
import { type Claim, PROVISIONED_BY, type StorageClass } from '../model/storage.ts'
import { DISK_FINALIZER, DRIVER, ZONE_LABEL } from '../names.ts'

const FS_TYPE = 'csi.storage.k8s.io/fstype'
const FILESYSTEMS = ['ext4', 'xfs']
/** Tells the agent that the disk began blank and was never used raw, so that samples show whether it still is. */
const FILESYSTEM_ONLY = { madeFor: 'filesystem' }
const ACCESS_MODES = ['ReadWriteOnce', 'ReadWriteOncePod']

/** The name of both the disk and its PersistentVolume, which is what makes provisioning safe to repeat. */
export function volumeNameFor(claim: Claim): string {
  return `pvc-${claim.uid}`
}

/** What a claim or its class asks for that cannot be given. Ignoring any of it would hand out the wrong disk. */
export function unsupportedIn({ spec }: Claim, { name, parameters }: StorageClass): string[] {
  const problems = (spec.accessModes ?? [])
    .filter((mode) => !ACCESS_MODES.includes(mode))
    .map((mode) => `Access mode ${mode} is not supported, since a disk attaches to one node. Use ReadWriteOnce.`)
  const source = spec.dataSourceRef ?? spec.dataSource
  if (source)
    problems.push(`A data source (${source.kind} ${source.name}) is not supported. Remove it for an empty disk.`)
  for (const field of ['selector', 'volumeAttributesClassName'] as const) {
    if (spec[field]) problems.push(`spec.${field} is not supported. Remove it.`)
  }
  // A parameter's value may be a secret, so only its name is told.
  for (const parameter of Object.keys(parameters).filter((key) => key !== FS_TYPE)) {
    problems.push(`StorageClass ${name} has the unknown parameter ${parameter}. The only one is ${FS_TYPE}.`)
  }
  const filesystem = parameters[FS_TYPE]
  if (filesystem !== undefined && !FILESYSTEMS.includes(filesystem)) {
    problems.push(`StorageClass ${name} sets ${FS_TYPE} to ${filesystem}. Use ${FILESYSTEMS.join(' or ')}.`)
  }
  return problems
}

export function persistentVolumeFor(claim: Claim, storageClass: StorageClass, disk: Disk): Wire<V1PersistentVolume> {
  const { name, namespace, uid, spec } = claim
  const { reclaimPolicy, mountOptions, parameters } = storageClass
  const fsType = spec.volumeMode === 'Block' ? undefined : (parameters[FS_TYPE] ?? 'ext4')
  const inZone = { matchExpressions: [{ key: ZONE_LABEL, operator: 'In', values: [disk.zone] }] }
  return {
    metadata: {
      name: volumeNameFor(claim),
      annotations: { [PROVISIONED_BY]: DRIVER },
      finalizers: reclaimPolicy === 'Delete' ? [DISK_FINALIZER] : [],
    },
    spec: {
      claimRef: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', name, namespace, uid },
      storageClassName: storageClass.name,
      capacity: { storage: quantityOf(disk.sizeBytes) },
      accessModes: spec.accessModes,
      volumeMode: spec.volumeMode,
      persistentVolumeReclaimPolicy: reclaimPolicy,
      mountOptions,
      csi: { driver: DRIVER, volumeHandle: disk.key, fsType, volumeAttributes: fsType ? FILESYSTEM_ONLY : undefined },
      nodeAffinity: { required: { nodeSelectorTerms: [inZone] } },
    },
  }
}

/** The server turns 1048576Ki into 1Gi, but leaves a count of bytes as it is. */
function quantityOf(bytes: number): string {
  return bytes % 1024 === 0 ? `${bytes / 1024}Ki` : String(bytes)
}
