import type { Resource } from '../../../plugins/sdk/index.ts'
import type { Adoption } from '../../client/cluster-ledger.ts'
import type { ClusterView } from '../model/cluster.ts'
import type { Claim, Volume } from '../model/storage.ts'

export type Disk = Resource<'volume'>
export type DiskOrSnapshot = Resource<'volume' | 'snapshot'>

/** It is there to attach or to copy. A change to it that is under way or was refused, such as an expansion, is no bar. */
export function isUsable({ phase, state, adopted }: DiskOrSnapshot): boolean {
  return phase === 'ready' || (state !== null && !adopted && (phase === 'pending' || phase === 'failed'))
}

/** Finishes the sentence "The disk …". */
export function whyUnusable(row: DiskOrSnapshot | undefined): string {
  if (!row) return "is not one of this cluster's. See `slipway resources list`."
  if (row.phase === 'lost') return 'is gone from its cloud.'
  return row.failure ? `is ${row.phase}: ${row.failure.message}` : `is ${row.phase}.`
}

/** The request that an adopted row was made by. */
export function adoptionAgain<K extends 'volume' | 'snapshot'>(row: Resource<K>): Adoption<K> {
  const { kind, name, parent, subject, state } = row as DiskOrSnapshot
  return { kind: kind as K, name, parent, ...(subject && { subject }), spec: {}, adopt: state?.id ?? '' }
}

export function handlesOf({ key, state }: DiskOrSnapshot): string[] {
  return [...new Set([key, state?.id ?? key, state?.key || key])]
}

export function volumesOf(disk: Disk, cluster: ClusterView): Volume[] {
  return handlesOf(disk).flatMap(cluster.volumesWithHandle)
}

/** Anyone can name a volume in a claim. It is the claim's only once it names the claim in turn. */
export function boundTo({ spec, uid }: Claim, { volumes }: Pick<ClusterView, 'volumes'>): Volume | undefined {
  const volume = volumes.get(spec.volumeName ?? '')
  return volume?.claim?.uid === uid ? volume : undefined
}

/** A volume that is deleted with no claim named in it will never be Released, so its disk is kept too. */
export function keepsItsDisk({ provisionedHere, reclaimPolicy, deletedAt, claim }: Volume): boolean {
  return !provisionedHere || reclaimPolicy !== 'Delete' || (deletedAt !== undefined && !claim)
}
