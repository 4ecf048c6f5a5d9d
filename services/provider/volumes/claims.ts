import type { V1PersistentVolume, V1VolumeNodeAffinity } from '@kubernetes/client-node'
import type { Volume as Disk } from '../../../plugins/sdk/index.ts'
import { FORMAT_MARKS } from '../../../plugins/sdk/release.ts'
import { formatBytes } from '../../client/quantity.ts'
import type { Wire } from '../kube/objects.ts'
import type { LedgerMirror } from '../ledger/mirror.ts'
import { type Claim, PROVISIONED_BY, type StorageClass } from '../model/storage.ts'
import { CLOUD_LABEL, DISK_FINALIZER, DRIVER, ON_HOST_ANNOTATION, ZONE_LABEL } from '../names.ts'
import { filesystemIn, problemsIn } from './parameters.ts'
import { sourceKeyOf } from './sources.ts'

/** Tells the agent that the disk began blank and was never used raw, so that samples show whether it still is. */
const FILESYSTEM_ONLY = { madeFor: 'filesystem' }
const ACCESS_MODES = ['ReadWriteOnce', 'ReadWriteOncePod']

export const TOO_LARGE = 'No disk is that large. Ask for less.'

/** The name of both the disk and its PersistentVolume, which is what makes provisioning safe to repeat. */
export function volumeNameFor(claim: Claim): string {
  return `pvc-${claim.uid}`
}

/** What a claim or its class asks for that cannot be given. Ignoring any of it would hand out the wrong disk. */
export function unsupportedIn({ spec, sizeBytes }: Claim, storageClass: StorageClass): string[] {
  const problems = (spec.accessModes ?? [])
    .filter((mode) => !ACCESS_MODES.includes(mode))
    .map((mode) => `Access mode ${mode} is not supported, since a disk attaches to one node. Use ReadWriteOnce.`)
  if (!Number.isSafeInteger(sizeBytes)) problems.push(TOO_LARGE)
  for (const field of ['selector', 'volumeAttributesClassName'] as const) {
    if (spec[field]) problems.push(`spec.${field} is not supported. Remove it.`)
  }
  return [...problems, ...problemsIn(storageClass)]
}

export function persistentVolumeFor(
  claim: Claim,
  storageClass: StorageClass,
  disk: Disk,
  nodeAffinity: V1VolumeNodeAffinity,
): Wire<V1PersistentVolume> {
  const { name, namespace, uid, spec } = claim
  const { reclaimPolicy, mountOptions, parameters } = storageClass
  const isCopy = sourceKeyOf(claim) !== undefined
  // With none named, a copy is mounted as whatever its source was.
  const fsType = spec.volumeMode === 'Block' ? undefined : (filesystemIn(parameters) ?? (isCopy ? undefined : 'ext4'))
  return {
    metadata: {
      name: volumeNameFor(claim),
      annotations: {
        ...FORMAT_MARKS,
        [PROVISIONED_BY]: DRIVER,
        ...(disk.isOnHost && { [ON_HOST_ANNOTATION]: 'true' }),
      },
      // Under Retain too, until the ledger knows that the disk is to be kept.
      finalizers: [DISK_FINALIZER],
    },
    spec: {
      claimRef: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', name, namespace, uid },
      storageClassName: storageClass.name,
      capacity: { storage: formatBytes(disk.sizeBytes) },
      accessModes: spec.accessModes,
      volumeMode: spec.volumeMode,
      persistentVolumeReclaimPolicy: reclaimPolicy,
      mountOptions,
      csi: {
        driver: DRIVER,
        volumeHandle: disk.key,
        fsType,
        volumeAttributes:
          fsType && !isCopy ? { ...FILESYSTEM_ONLY, ...(disk.blankIsNoise && { blank: 'noise' }) } : undefined,
      },
      nodeAffinity,
    },
  }
}

/** An attached cluster's own nodes may be in the same zone, and cannot mount the disk. */
export function affinityFor(
  zone: string,
  network: string | null | undefined,
  ledger: LedgerMirror,
): V1VolumeNodeAffinity {
  const cloud = ledger.cluster()?.spec.attached && ledger.get('network', network ?? null)?.cloud
  const labels = Object.entries({ [ZONE_LABEL]: zone, ...(cloud && { [CLOUD_LABEL]: cloud }) })
  const matchExpressions = labels.map(([key, value]) => ({ key, operator: 'In', values: [value] }))
  return { required: { nodeSelectorTerms: [{ matchExpressions }] } }
}
