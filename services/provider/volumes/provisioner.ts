import type { Context, Controller } from '../context.ts'
import { keyOf, type Ref } from '../kube/objects.ts'
import { subjectOf } from '../ledger/orders.ts'
import { CLAIM, type Claim, SELECTED_NODE, type StorageClass, VOLUME } from '../model/storage.ts'
import { DRIVER, PROVISIONING_FINALIZER } from '../names.ts'
import { Outdated } from '../runtime/errors.ts'
import type { Lookup } from '../runtime/store.ts'
import { type Outcome, SETTLED, type WorkQueue } from '../runtime/work-queue.ts'
import { affinityFor, persistentVolumeFor, unsupportedIn, volumeNameFor } from './claims.ts'
import { type Disk, volumesOf } from './disks.ts'
import { gradeIn } from './parameters.ts'
import { placeFor } from './placement.ts'
import { sourceKeyOf, sourceOf } from './sources.ts'

/**
 * Makes a disk and a PersistentVolume for each claim of ours. Its key is the name of both.
 *
 * A disk with no PersistentVolume is either new, or full of data that was retained. The ledger tells the two apart: a
 * disk is asked for as provisional, and only such a disk is ever released here. So a claim needs no finalizer.
 */
export class Provisioner implements Controller {
  readonly name = 'provisioner'
  readonly #context: Context
  readonly #claimsFor: Lookup<Claim>

  constructor(context: Context) {
    this.#context = context
    this.#claimsFor = context.cluster.claims.index(volumeNameFor)
  }

  watch(queue: WorkQueue): void {
    const { cluster, ledger } = this.#context
    const add = (claims: Claim[]): void => {
      for (const claim of claims) queue.add(volumeNameFor(claim))
    }
    const waiting = cluster.claims.subset(isWaiting)
    const copiesOf = cluster.claims.index((claim) => (isWaiting(claim) ? sourceKeyOf(claim) : undefined))
    const addCopiesOf = (source: Ref | undefined): void => add(source ? copiesOf(keyOf(source)) : [])
    cluster.claims.subscribe((claim) => add([claim, ...copiesOf(keyOf(claim))]))
    cluster.volumes.subscribe(({ name, claim }, { after }) => {
      if (!after) queue.add(name)
      addCopiesOf(claim)
    })
    cluster.snapshots.subscribe(addCopiesOf)
    cluster.snapshotContents.subscribe(({ snapshot }) => addCopiesOf(snapshot))
    cluster.storageClasses.subscribe(() => add(waiting()))
    ledger.rows.subscribe((row) => {
      if (row.kind === 'pool') add(waiting())
      if (row.kind !== 'volume') return
      queue.add(row.name)
      for (const { claim } of volumesOf(row, cluster)) addCopiesOf(claim)
    })
  }

  async reconcile(name: string): Promise<Outcome> {
    const { cluster, kube, ledger } = this.#context
    const [[claim], disk] = [this.#claimsFor(name), ledger.named('volume', name)]
    const isProvisioned = claim?.spec.volumeName === name || cluster.volumes.get(name) !== undefined
    if (claim && !isProvisioned && isWaiting(claim)) return this.#provision(claim, disk)
    // The claim was deleted, or bound to some other volume, before its disk was put to use.
    if (disk && !isProvisioned && isDisposable(disk, claim)) await this.#abandon(disk)
    if (claim) await kube.removeFinalizer(claim, PROVISIONING_FINALIZER)
    return SETTLED
  }

  async #abandon(disk: Disk): Promise<void> {
    const latest = disk.subject && (await this.#context.kube.get(CLAIM, disk.subject))
    const isWanted =
      latest && volumeNameFor(latest) === disk.name && (isWaiting(latest) || latest.spec.volumeName === disk.name)
    if (isWanted) throw new Outdated(`Claim ${keyOf(latest)} has just changed`)
    await this.#discard(disk)
  }

  async #provision(claim: Claim, disk: Disk | undefined): Promise<Outcome> {
    const { cluster, ledger } = this.#context
    const storageClass = cluster.storageClasses.get(claim.className)
    if (!storageClass) return this.#refuse(claim, `StorageClass ${claim.className} does not exist.`)
    const problems = unsupportedIn(claim, storageClass)
    if (problems.length > 0) return this.#refuse(claim, problems.join(' '))
    // A disk cannot move, so once it has been asked for, its place stands.
    if (disk) return this.#resume(claim, storageClass, disk)
    if (storageClass.waitsForPod && !claim.selectedNode) return SETTLED

    const source = sourceOf(claim, this.#context)
    if (source.problem !== undefined) return this.#refuse(claim, source.problem)
    const placement = placeFor(claim, storageClass, source.value, ledger)
    if (placement.problem !== undefined) return this.#reschedule(claim, placement.problem)
    const { network: parent, zone } = placement.value
    const grade = gradeIn(storageClass.parameters)
    const spec = {
      zone,
      ...(grade && { grade }),
      sizeBytes: Math.max(claim.sizeBytes, source.value?.state?.sizeBytes ?? 0),
      provisional: true,
      retain: storageClass.reclaimPolicy !== 'Delete',
      ...(source.value && { source: source.value.key }),
    }
    return this.#order(claim, storageClass, { parent, spec })
  }

  /** A disk that can come to nothing is discarded, and the claim starts afresh once it is gone. */
  async #resume(claim: Claim, storageClass: StorageClass, disk: Disk): Promise<Outcome> {
    const { phase, failure, spec } = disk
    if (phase === 'deleting') return SETTLED
    if (phase === 'failed' && failure?.kind === 'capacity' && claim.selectedNode) {
      await this.#discard(disk)
      return this.#reschedule(claim, failure.message)
    }
    const source = sourceOf(claim, this.#context)
    const isOrphaned = phase === 'failed' && (source.problem !== undefined || source.value?.key !== spec.source)
    if (phase !== 'lost' && !isOrphaned) return this.#order(claim, storageClass, disk)
    await this.#discard(disk)
    return SETTLED
  }

  async #order(
    claim: Claim,
    storageClass: StorageClass,
    { parent, spec }: Pick<Disk, 'parent' | 'spec'>,
  ): Promise<Outcome> {
    const { kube, events, ledger, orders, signal } = this.#context
    const name = volumeNameFor(claim)
    const origin = spec.source ? `, as a copy of ${sourceKeyOf(claim)}` : ''
    events.normal(claim, 'Provisioning', `Making a disk in ${spec.zone}${origin}`)
    const progress = await orders.place<'volume'>(
      { kind: 'volume', name, parent, spec, subject: subjectOf(claim) },
      signal,
    )
    if (progress.trouble) this.#refuse(claim, progress.trouble)
    if (!progress.ready) return progress.outcome
    const disk = { ...progress.state, key: progress.key }
    await kube.create(VOLUME, persistentVolumeFor(claim, storageClass, disk, affinityFor(disk.zone, parent, ledger)))
    events.normal(claim, 'ProvisioningSucceeded', `Provisioned volume ${name}`)
    return SETTLED
  }

  /** Releases a disk unless a PersistentVolume names it. The cache may lack the one that was made for it. */
  async #discard(disk: Disk): Promise<void> {
    const { cluster, kube, ledger, signal } = this.#context
    if (volumesOf(disk, cluster).length === 0 && !(await kube.get(VOLUME, disk))) await ledger.release(disk, signal)
  }

  #refuse(claim: Claim, why: string): Outcome {
    this.#context.events.warning(claim, 'ProvisioningFailed', why)
    return SETTLED
  }

  /** Hands the choice of a node back to the scheduler. */
  async #reschedule(claim: Claim, why: string): Promise<Outcome> {
    this.#refuse(claim, why)
    if (claim.selectedNode)
      await this.#context.kube.patch(claim, { metadata: { annotations: { [SELECTED_NODE]: null } } })
    return SETTLED
  }
}

function isWaiting(claim: Claim): boolean {
  return claim.provisioner === DRIVER && !claim.spec.volumeName && !claim.deletedAt
}

function isDisposable({ spec, state, subject, phase }: Disk, claim: Claim | undefined): boolean {
  if (subject?.kind !== CLAIM.kind || phase === 'deleting') return false
  return Boolean(spec.provisional || !state || claim?.finalizers.includes(PROVISIONING_FINALIZER))
}
