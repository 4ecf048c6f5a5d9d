import { formatBytes } from '../../client/quantity.ts'
import type { Context } from '../context.ts'
import { keyOf } from '../kube/objects.ts'
import { isMeantFor, SNAPSHOT } from '../model/snapshots.ts'
import { CLAIM, type Claim } from '../model/storage.ts'
import { DRIVER } from '../names.ts'
import type { Checked } from '../runtime/errors.ts'
import { boundTo, type DiskOrSnapshot, isUsable, whyUnusable } from './disks.ts'

type View = Pick<Context, 'cluster' | 'ledger'>
type Found = { row: DiskOrSnapshot | undefined; mode: string | undefined; leastBytes: number }

/** The key of the object that a claim is to be a copy of. */
export function sourceKeyOf({ namespace, spec }: Claim): string | undefined {
  const name = (spec.dataSourceRef ?? spec.dataSource)?.name
  return name && keyOf({ namespace, name })
}

/** What a claim is to be a copy of. Undefined for one that is to be empty. */
export function sourceOf(claim: Claim, view: View): Checked<DiskOrSnapshot | undefined> {
  const [ref, key] = [claim.spec.dataSourceRef ?? claim.spec.dataSource, sourceKeyOf(claim)]
  if (!ref || !key) return { value: undefined }
  const refuse = (why: string): { problem: string } => ({ problem: `Its data source, ${ref.kind} ${ref.name}, ${why}` })
  if ((claim.spec.dataSourceRef?.namespace ?? claim.namespace) !== claim.namespace) {
    return refuse('is in another namespace. Only one in its own can be copied.')
  }
  const found = find(ref, key, view)
  if (found.problem !== undefined) return refuse(found.problem)
  const { row, mode, leastBytes } = found.value
  if (!row || !isUsable(row)) return refuse(whyUnusable(row))
  if (mode && mode !== (claim.spec.volumeMode ?? 'Filesystem'))
    return refuse(`has the volumeMode ${mode}. Use the same.`)
  if (claim.sizeBytes < leastBytes) return refuse(`is larger. Ask for at least ${formatBytes(leastBytes)}.`)
  return { value: row }
}

function find({ apiGroup, kind }: { apiGroup?: string; kind: string }, key: string, view: View): Checked<Found> {
  if (!apiGroup && kind === CLAIM.kind) return inClaim(key, view)
  if (`${apiGroup}/v1` === SNAPSHOT.apiVersion && kind === SNAPSHOT.kind) return inSnapshot(key, view)
  return { problem: 'is not supported. Use a PersistentVolumeClaim, or a VolumeSnapshot of snapshot.storage.k8s.io.' }
}

function inClaim(key: string, { cluster, ledger }: View): Checked<Found> {
  const claim = cluster.claims.get(key)
  if (!claim || claim.deletedAt) return { problem: 'does not exist, or is being deleted.' }
  const volume = boundTo(claim, cluster)
  if (!volume) return { problem: 'is not bound yet.' }
  if (!volume.disk) return { problem: "has another driver's volume." }
  // Its disk may have been rounded up, and a copy that asks for as much as it did is rounded likewise.
  const leastBytes = Math.min(claim.sizeBytes, volume.sizeBytes)
  return { value: { row: ledger.withHandle('volume', volume.disk), mode: volume.mode, leastBytes } }
}

function inSnapshot(key: string, { cluster, ledger }: View): Checked<Found> {
  const snapshot = cluster.snapshots.get(key)
  if (!snapshot) return { problem: 'does not exist.' }
  const content = cluster.snapshotContents.get(snapshot.contentName)
  if (!snapshot.isReady || !content?.isReady || !isMeantFor(content, snapshot)) return { problem: 'is not ready yet.' }
  if (content.driver !== DRIVER) return { problem: "is another driver's." }
  return {
    value: { row: ledger.withHandle('snapshot', content.handle), mode: content.mode, leastBytes: content.sizeBytes },
  }
}
