import type { Resource } from '../../../plugins/sdk/index.ts'
import type { Context, Controller } from '../context.ts'
import { keyOf } from '../kube/objects.ts'
import { subjectOf } from '../ledger/orders.ts'
import { type Claim, SELECTED_NODE, type StorageClass, VOLUME } from '../model/storage.ts'
import { DRIVER, PROVISIONING_FINALIZER } from '../names.ts'
import type { Checked } from '../runtime/errors.ts'
import { type Outcome, SETTLED, type WorkQueue } from '../runtime/work-queue.ts'
import { persistentVolumeFor, unsupportedIn, volumeNameFor } from './claims.ts'
import { type Placement, placeAnywhere, placeBeside } from './placement.ts'

type Disk = Resource<'volume'>

/**
 * Makes a disk and a PersistentVolume for each claim of ours.
 *
 * A disk with no PersistentVolume is either new and empty, or full of data that was retained. A finalizer on the claim
 * tells the two apart: it is there from before the disk is asked for until the PersistentVolume exists, and only under
 * it is a disk ever released here.
 */
export class Provisioner implements Controller {
  readonly name = 'provisioner'
  readonly #context: Context

  constructor(context: Context) {
    this.#context = context
  }

  watch(queue: WorkQueue): void {
    const { cluster, ledger } = this.#context
    const unbound = cluster.claims.index((claim) => (isWaiting(claim) ? 'unbound' : undefined))
    const addUnbound = (): void => {
      for (const claim of unbound('unbound')) queue.add(keyOf(claim))
    }
    cluster.claims.subscribe((claim) => queue.add(keyOf(claim)))
    cluster.storageClasses.subscribe(addUnbound)
    ledger.rows.subscribe(({ kind, subject }) => {
      if (kind === 'volume' && subject) queue.add(keyOf(subject))
      if (kind === 'pool') addUnbound()
    })
  }

  async reconcile(key: string): Promise<Outcome> {
    const { cluster, kube, ledger } = this.#context
    const claim = cluster.claims.get(key)
    if (!claim) return SETTLED
    const name = volumeNameFor(claim)
    const disk = ledger.named('volume', name)
    const isProvisioned = claim.spec.volumeName === name || cluster.volumes.get(name) !== undefined
    if (!isProvisioned && isWaiting(claim)) return this.#provision(claim, disk)
    if (!claim.finalizers.includes(PROVISIONING_FINALIZER)) return SETTLED

    // The claim was deleted, or bound to some other volume, while its disk was being made.
    if (isProvisioned || !disk || !(await this.#discard(disk)))
      await kube.removeFinalizer(claim, PROVISIONING_FINALIZER)
    return SETTLED
  }

  async #provision(seen: Claim, disk: Disk | undefined): Promise<Outcome> {
    const { cluster, kube, events, orders, signal } = this.#context
    const storageClass = cluster.storageClasses.get(seen.className)
    if (!storageClass) return this.#refuse(seen, `StorageClass ${seen.className} does not exist.`)
    const problems = unsupportedIn(seen, storageClass)
    if (problems.length > 0) return this.#refuse(seen, problems.join(' '))
    if (storageClass.waitsForPod && !seen.selectedNode) return SETTLED
    const placement = this.#place(seen, storageClass, disk)
    if (placement.problem !== undefined) return this.#reschedule(seen, placement.problem)
    if (disk?.phase === 'failed' && disk.failure?.kind === 'capacity' && seen.selectedNode) {
      await this.#discard(disk)
      return this.#reschedule(seen, disk.failure.message)
    }

    const claim = await kube.addFinalizer(seen, PROVISIONING_FINALIZER)
    const { network: parent, zone } = placement.value
    const [name, spec] = [volumeNameFor(claim), { zone, sizeBytes: claim.sizeBytes }]
    events.normal(claim, 'Provisioning', `Making a disk in ${zone}`)
    const progress = await orders.place({ kind: 'volume', name, parent, spec, subject: subjectOf(claim) }, signal)
    if (!progress.ready) {
      if (progress.trouble) this.#refuse(claim, progress.trouble)
      return progress.outcome
    }
    await kube.create(VOLUME, persistentVolumeFor(claim, storageClass, { ...progress.state, key: progress.key }))
    events.normal(claim, 'ProvisioningSucceeded', `Provisioned volume ${name}`)
    // Kubernetes now binds the claim, and that change brings it back here to lose its finalizer.
    return SETTLED
  }

  /** A disk cannot move, so once it has been asked for, its place stands. */
  #place({ selectedNode }: Claim, storageClass: StorageClass, disk: Disk | undefined): Checked<Placement> {
    const { ledger } = this.#context
    if (disk) return { value: { network: disk.parent, zone: disk.spec.zone } }
    return selectedNode ? placeBeside(selectedNode, ledger) : placeAnywhere(storageClass, ledger)
  }

  /** Releases a disk unless the server has a PersistentVolume for it, and says whether it did. */
  async #discard(disk: Disk): Promise<boolean> {
    const { kube, ledger, signal } = this.#context
    if (await kube.get(VOLUME, { name: disk.name })) return false
    await ledger.release(disk, signal)
    return true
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
