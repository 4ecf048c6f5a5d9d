import type { Adoption } from '../../client/cluster-ledger.ts'
import { hashedName } from '../../client/cluster-names.ts'
import type { Context, Controller } from '../context.ts'
import { type KubeObject, keyOf } from '../kube/objects.ts'
import { isProvided, stuck, subjectOf } from '../ledger/orders.ts'
import type { Claim, Volume } from '../model/storage.ts'
import { type Outcome, SETTLED, type WorkQueue } from '../runtime/work-queue.ts'
import { affinityFor } from './claims.ts'
import { adoptionAgain, type Disk, keepsItsDisk, volumesOf } from './disks.ts'
import { placeAnywhere } from './placement.ts'

const NO_POOL = stuck('No pool has nodes that its nodeAffinity allows. Add one, or make the volume again with another.')

/** Keeps the ledger true to each PersistentVolume: which disk it is, how large it is to be, and whether it matters. */
export class DiskKeeper implements Controller {
  readonly name = 'disk-keeper'
  readonly #context: Context

  constructor(context: Context) {
    this.#context = context
  }

  watch(queue: WorkQueue): void {
    const { cluster, ledger } = this.#context
    // By handle, since several volumes may name one disk, and the last of them may go.
    cluster.volumes.subscribe(({ disk }) => disk && queue.add(disk))
    cluster.attachments.subscribe(({ volumeName }) => queue.add(cluster.volumes.get(volumeName)?.disk ?? ''))
    cluster.claims.subscribe(({ spec, allocatedBytes }, { before, after }) => {
      const disk = cluster.volumes.get(spec.volumeName ?? '')?.disk
      if (disk && (!after || allocatedBytes !== (before?.allocatedBytes ?? 0))) queue.add(disk)
    })
    ledger.rows.subscribe((row) => {
      if (row.kind === 'volume') queue.add(row.key)
      if (row.kind === 'attachment' && row.parent) queue.add(row.parent)
    })
  }

  subjectsOf(handle: string): (KubeObject | undefined)[] {
    return this.#context.cluster.volumesWithHandle(handle)
  }

  async reconcile(handle: string): Promise<Outcome> {
    const { cluster, ledger, signal } = this.#context
    const disk = ledger.withHandle('volume', handle)
    const volumes = disk ? volumesOf(disk, cluster) : cluster.volumesWithHandle(handle)
    const [volume] = volumes
    if (disk && isProvided(disk)) return volume ? this.#keep(disk, volumes) : SETTLED
    if (disk && disk.owner !== 'provider') return SETTLED
    if (volume) return this.#adopt(volume, disk)
    // Releasing an adopted disk only takes it out of the ledger.
    if (disk && ledger.children('attachment', disk.key).length === 0) await ledger.release(disk, signal)
    return SETTLED
  }

  async #keep(disk: Disk, volumes: Volume[]): Promise<Outcome> {
    const { cluster, events, orders, signal } = this.#context
    const claims = volumes.flatMap((volume) => this.#claimOf(volume) ?? [])
    if (disk.phase === 'lost') {
      for (const user of [...volumes, ...claims]) events.warning(user, 'VolumeLost', 'Its disk is gone from its cloud.')
    }
    if (!disk.state) return SETTLED
    const allocated = Math.max(0, ...claims.map(({ allocatedBytes }) => allocatedBytes))
    // An expansion that nobody wants any more is called off.
    const sizeBytes = allocated > disk.state.sizeBytes ? allocated : Math.min(disk.spec.sizeBytes, disk.state.sizeBytes)
    const { provisional, ...spec } = disk.spec
    const retain = volumes.some(keepsItsDisk)
    const matters = retain || spec.source || volumes.some(({ name }) => cluster.attachmentsOf(name).length > 0)
    const progress = await orders.revise(
      disk,
      { ...spec, sizeBytes, retain, ...(provisional && !matters && { provisional }) },
      signal,
    )
    return progress.outcome
  }

  #claimOf({ claim: ref }: Volume): Claim | undefined {
    const claim = ref && this.#context.cluster.claims.get(keyOf(ref))
    return claim?.uid === ref?.uid ? claim : undefined
  }

  async #adopt(volume: Volume, disk: Disk | undefined): Promise<Outcome> {
    const { kube, events, ledger, orders, signal } = this.#context
    // Its disk may have been reclaimed a moment ago.
    if (!disk && (volume.deletedAt || volume.phase === 'Released')) return SETTLED
    const adoption = adoptionOf(volume, disk, ledger)
    const progress = adoption ? await orders.place<'volume'>(adoption, signal) : NO_POOL
    if (progress.trouble) events.warning(volume, 'VolumeAdoptionFailed', progress.trouble)
    // Without it, the scheduler could choose a node that the disk cannot reach.
    if (progress.ready && !volume.nodeAffinity)
      await kube.patch(volume, { spec: { nodeAffinity: affinityFor(progress.state.zone, adoption?.parent, ledger) } })
    return progress.outcome
  }
}

/** The disk is looked for in the cloud of a pool that the volume's nodeAffinity allows. */
function adoptionOf(volume: Volume, disk: Disk | undefined, ledger: Context['ledger']): Adoption<'volume'> | undefined {
  if (disk) return adoptionAgain(disk)
  const [adopt = '', parent] = [volume.disk, placeAnywhere(volume.nodeAffinity, ledger)?.network]
  if (!parent) return undefined
  return { kind: 'volume', name: hashedName('disk', adopt), parent, subject: subjectOf(volume), spec: {}, adopt }
}
