import type { Resource } from '../../../plugins/sdk/index.ts'
import type { Context, Controller } from '../context.ts'
import { CLAIM, VOLUME, type Volume } from '../model/storage.ts'
import { ATTACHER_FINALIZER, DISK_FINALIZER } from '../names.ts'
import { Outdated } from '../runtime/errors.ts'
import type { Lookup } from '../runtime/store.ts'
import { type Outcome, SETTLED, type WorkQueue } from '../runtime/work-queue.ts'

/** Sees a PersistentVolume out. This is the only place where a disk that may hold data is released. */
export class Reclaimer implements Controller {
  readonly name = 'reclaimer'
  readonly #context: Context
  readonly #volumesOf: Lookup<Volume>

  constructor(context: Context) {
    this.#context = context
    this.#volumesOf = context.cluster.volumes.index((volume) => volume.disk)
  }

  watch(queue: WorkQueue): void {
    const { cluster, ledger } = this.#context
    const addVolumesOf = (disk: string | null | undefined): void => {
      for (const { name } of this.#volumesOf(disk ?? '')) queue.add(name)
    }
    cluster.volumes.subscribe(({ disk }) => addVolumesOf(disk))
    cluster.attachments.subscribe(({ volumeName }) => queue.add(volumeName))
    ledger.rows.subscribe(({ kind, key, parent }) => addVolumesOf(kind === 'attachment' ? parent : key))
  }

  async reconcile(name: string): Promise<Outcome> {
    const { cluster, kube } = this.#context
    let volume = cluster.volumes.get(name)
    if (!volume?.disk) return SETTLED
    const isAttached = cluster.attachmentsOf(name).length > 0
    if (volume.deletedAt && !isAttached) volume = await kube.removeFinalizer(volume, ATTACHER_FINALIZER)
    if (!volume.provisionedHere) return SETTLED

    // A volume that is deleted with no claim named in it will never be Released, so its disk is kept.
    const keepsDisk = volume.reclaimPolicy !== 'Delete' || (volume.deletedAt && !volume.claim)
    if (keepsDisk) await kube.removeFinalizer(volume, DISK_FINALIZER)
    else if (!volume.deletedAt && !volume.finalizers.includes(DISK_FINALIZER))
      await kube.addFinalizer(volume, DISK_FINALIZER)
    else if (volume.phase === 'Released' && !isAttached) await this.#reclaim(volume)
    return SETTLED
  }

  async #reclaim(volume: Volume): Promise<void> {
    const { kube, events, ledger } = this.#context
    const disk = ledger.get('volume', volume.disk ?? null)
    if (!disk) {
      await (volume.deletedAt ? kube.removeFinalizer(volume, DISK_FINALIZER) : kube.delete(volume))
    } else if (disk.phase === 'deleting') {
      if (disk.failure) events.warning(volume, 'VolumeFailedDelete', disk.failure.message)
    } else if (ledger.children('attachment', disk.key).length === 0) {
      await this.#release(disk, volume)
    }
  }

  async #release(disk: Resource<'volume'>, volume: Volume): Promise<void> {
    const { kube, events, ledger, signal } = this.#context
    const other = this.#volumesOf(disk.key).find(({ name }) => name !== volume.name)
    if (other) {
      const why = `The disk is kept, because PersistentVolume ${other.name} names it too. Set one of them to Retain and delete it.`
      return events.warning(volume, 'VolumeFailedDelete', why)
    }
    // `Released` lags behind: a volume that someone has just offered to another claim still has that phase.
    const { claim } = volume
    if (!claim?.uid) return
    if ((await kube.get(CLAIM, claim))?.uid === claim.uid) throw new Outdated(`Volume ${volume.name} has a claim again`)
    // Someone who has just switched the volume to Retain must not lose a race with the cache.
    const latest = await kube.get(VOLUME, volume)
    if (latest?.resourceVersion !== volume.resourceVersion) throw new Outdated(`Volume ${volume.name} has just changed`)
    await ledger.release(disk, signal)
  }
}
