import type { Context, Controller } from '../context.ts'
import { type KubeObject, keyOf, type Ref } from '../kube/objects.ts'
import { isProvided } from '../ledger/orders.ts'
import type { SnapshotContent } from '../model/snapshots.ts'
import { CLAIM, VOLUME, type Volume } from '../model/storage.ts'
import { ATTACHER_FINALIZER, DISK_FINALIZER } from '../names.ts'
import { Outdated } from '../runtime/errors.ts'
import type { Lookup } from '../runtime/store.ts'
import { type Outcome, SETTLED, type WorkQueue } from '../runtime/work-queue.ts'
import { type Disk, keepsItsDisk, volumesOf } from './disks.ts'

/** Sees a PersistentVolume out. This is the only place where a disk that may hold data is released. */
export class Reclaimer implements Controller {
  readonly name = 'reclaimer'
  readonly #context: Context
  /** The snapshots that are still to be taken, by their disk's handle. */
  readonly #awaitedFrom: Lookup<SnapshotContent>

  constructor(context: Context) {
    this.#context = context
    this.#awaitedFrom = context.cluster.snapshotContents.index(({ disk, handle, deletedAt }) =>
      handle || deletedAt ? undefined : disk,
    )
  }

  watch(queue: WorkQueue): void {
    const { cluster, ledger } = this.#context
    const addVolumesWith = (handle: string | undefined): void => {
      const disk = ledger.withHandle('volume', handle)
      for (const { name } of disk ? volumesOf(disk, cluster) : cluster.volumesWithHandle(handle ?? '')) queue.add(name)
    }
    cluster.volumes.subscribe(({ disk }) => addVolumesWith(disk))
    cluster.snapshotContents.subscribe(({ disk }) => addVolumesWith(disk))
    cluster.snapshots.subscribe(({ namespace, claimName = '' }) => {
      for (const { name } of cluster.releasedBy(keyOf({ namespace, name: claimName }))) queue.add(name)
    })
    cluster.attachments.subscribe(({ volumeName }) => queue.add(volumeName))
    ledger.rows.subscribe((row) => {
      if (row.kind === 'attachment') addVolumesWith(row.parent ?? '')
      if (row.kind === 'volume') for (const { name } of volumesOf(row, cluster)) queue.add(name)
    })
  }

  subjectsOf(name: string): (KubeObject | undefined)[] {
    return [this.#context.cluster.volumes.get(name)]
  }

  async reconcile(name: string): Promise<Outcome> {
    const { cluster, kube, ledger } = this.#context
    let volume = cluster.volumes.get(name)
    if (!volume?.disk) return SETTLED
    const disk = ledger.withHandle('volume', volume.disk)
    const isAttached = cluster.attachmentsOf(name).length > 0
    if (volume.deletedAt && !isAttached) volume = await kube.removeFinalizer(volume, ATTACHER_FINALIZER)
    if (!volume.provisionedHere) return SETTLED

    if (keepsItsDisk(volume)) {
      if (!disk || isSafe(disk)) await kube.removeFinalizer(volume, DISK_FINALIZER)
    } else if (!volume.deletedAt && !volume.finalizers.includes(DISK_FINALIZER))
      await kube.addFinalizer(volume, DISK_FINALIZER)
    else if (volume.phase === 'Released' && !isAttached) await this.#reclaim(volume, disk)
    return SETTLED
  }

  async #reclaim(volume: Volume, disk: Disk | undefined): Promise<void> {
    const { kube, events, ledger } = this.#context
    if (disk?.owner !== 'provider') {
      await (volume.deletedAt ? kube.removeFinalizer(volume, DISK_FINALIZER) : kube.delete(volume))
    } else if (disk.phase === 'deleting') {
      if (disk.failure) events.warning(volume, 'VolumeFailedDelete', disk.failure.message)
    } else if (ledger.children('attachment', disk.key).length === 0) {
      await this.#release(disk, volume)
    }
  }

  async #release(disk: Disk, volume: Volume): Promise<void> {
    const { cluster, kube, events, ledger, signal } = this.#context
    const other = volumesOf(disk, cluster).find(({ name }) => name !== volume.name)
    if (other) {
      const why = `The disk is kept, because PersistentVolume ${other.name} names it too. Set one of them to Retain and delete it.`
      return events.warning(volume, 'VolumeFailedDelete', why)
    }
    const awaited = this.#snapshotAwaiting(volume)
    if (awaited) {
      const why = `The disk is kept until VolumeSnapshot ${keyOf(awaited)} has been taken, or is deleted.`
      return events.normal(volume, 'VolumeDeletePostponed', why)
    }
    // `Released` lags behind: a volume that someone has just offered to another claim still has that phase.
    const { claim } = volume
    if (!claim?.uid) return
    if ((await kube.get(CLAIM, claim))?.uid === claim.uid) throw new Outdated(`Volume ${volume.name} has a claim again`)
    // Someone who has just switched the volume to Retain must not lose a race with the cache.
    await kube.confirm(VOLUME, volume, volume)
    await ledger.release(disk, signal)
    const deed = disk.adopted ? 'Leaving the disk in its cloud, since Slipway did not make it' : 'Deleting the disk'
    events.normal(volume, 'VolumeDelete', deed)
  }

  #snapshotAwaiting({ disk = '', claim }: Volume): Ref | undefined {
    const [unbound] = claim ? this.#context.cluster.unboundSnapshotsOf(keyOf(claim)) : []
    return unbound ?? this.#awaitedFrom(disk)[0]?.snapshot
  }
}

/** Once its volume has gone, only the ledger can tell that a disk is retained. */
function isSafe(disk: Disk): boolean {
  return (
    !isProvided(disk) ||
    (disk.spec.retain === true && !disk.spec.provisional) ||
    disk.phase === 'deleting' ||
    !disk.state
  )
}
