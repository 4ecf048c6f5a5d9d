import type { Resource, ResourceRequest } from '../../../plugins/sdk/index.ts'
import type { Context, Controller } from '../context.ts'
import { subjectOf } from '../ledger/orders.ts'
import { ATTACHMENT, type Volume, type VolumeAttachment } from '../model/storage.ts'
import { ATTACHER_FINALIZER, DRIVER } from '../names.ts'
import { poolMachineNamed } from '../nodes/fleet.ts'
import { SECOND } from '../runtime/clock.ts'
import { type Checked, Outdated } from '../runtime/errors.ts'
import { type Outcome, SETTLED, type WorkQueue, wait } from '../runtime/work-queue.ts'

type Row = Resource<'attachment'>
type Order = ResourceRequest<'attachment'>

const RETRY_MS = 5 * SECOND
/** Kubernetes names an attachment by a hash of its disk and node, which stays unique when cut to a DNS label. */
const LONGEST_NAME = 63

/** Carries out the VolumeAttachments that Kubernetes makes for our driver. */
export class Attacher implements Controller {
  readonly name = 'attacher'
  readonly #context: Context
  /** The disks for which a request is in flight, and so not yet in the ledger's mirror. */
  readonly #ordering = new Set<string | null>()

  constructor(context: Context) {
    this.#context = context
  }

  watch(queue: WorkQueue): void {
    const { cluster, ledger } = this.#context
    cluster.attachments.subscribe(({ name }) => queue.add(name))
    cluster.volumes.subscribe((volume) => {
      for (const { name } of cluster.attachmentsOf(volume.name)) queue.add(name)
    })
    ledger.rows.subscribe(({ kind, subject }) => {
      if (kind === 'attachment' && subject) queue.add(subject.name)
    })
  }

  async reconcile(name: string): Promise<Outcome> {
    const { cluster, kube, ledger } = this.#context
    const attachment = cluster.attachments.get(name)
    const row = ledger.named('attachment', name.slice(0, LONGEST_NAME))
    if (attachment?.attacher === DRIVER && !attachment.deletedAt) return this.#attach(attachment, row)
    if (row) await this.#detach(row, name, attachment)
    else if (attachment) await kube.removeFinalizer(attachment, ATTACHER_FINALIZER)
    return SETTLED
  }

  async #attach(seen: VolumeAttachment, row: Row | undefined): Promise<Outcome> {
    const { cluster, kube, orders, signal } = this.#context
    const volume = cluster.volumes.get(seen.volumeName)
    if (volume && !volume.deletedAt) await kube.addFinalizer(volume, ATTACHER_FINALIZER)
    const attachment = await kube.addFinalizer(seen, ATTACHER_FINALIZER)
    const order = this.#orderFor(attachment, volume, row)
    if (order.problem !== undefined) {
      await this.#report(attachment, 'attachError', order.problem)
      return wait(RETRY_MS)
    }

    this.#ordering.add(order.value.parent)
    const progress = await orders.place(order.value, signal).finally(() => this.#ordering.delete(order.value.parent))
    if (!progress.ready) {
      if (progress.trouble) await this.#report(attachment, 'attachError', progress.trouble)
      return progress.outcome
    }
    const { device } = progress.state
    if (!attachment.attached || attachment.device !== device || attachment.errors.attachError) {
      const status = { attached: true, attachmentMetadata: { device }, attachError: null }
      await kube.patch(attachment, { status }, '/status')
    }
    return SETTLED
  }

  #orderFor(attachment: VolumeAttachment, volume: Volume | undefined, row: Row | undefined): Checked<Order> {
    const { ledger } = this.#context
    const { volumeName, nodeName } = attachment
    const order = {
      kind: 'attachment',
      name: attachment.name.slice(0, LONGEST_NAME),
      subject: subjectOf(attachment),
    } as const
    // An attachment that was deleted by force and made again carries on with the row of the first.
    if (row) return { value: { ...order, parent: row.parent, spec: row.spec, subject: row.subject } }

    if (!volume || volume.deletedAt) return { problem: `PersistentVolume ${volumeName} is gone, or being deleted.` }
    const disk = ledger.get('volume', volume.disk ?? null)
    if (disk?.phase !== 'ready') {
      const state = disk?.phase ?? "not one of this cluster's"
      return { problem: `The disk of PersistentVolume ${volumeName} is ${state}. See \`slipway resources list\`.` }
    }
    const machine = poolMachineNamed(ledger, nodeName)?.machine
    if (!machine) return { problem: `Node ${nodeName} is in none of the cluster's pools.` }
    if (ledger.children('attachment', disk.key).length > 0 || this.#ordering.has(disk.key)) {
      return { problem: `The disk of PersistentVolume ${volumeName} is still attached to another node.` }
    }
    return { value: { ...order, parent: disk.key, spec: { machine: machine.key } } }
  }

  async #detach(row: Row, name: string, attachment: VolumeAttachment | undefined): Promise<void> {
    const { kube, ledger, signal } = this.#context
    if (row.phase === 'deleting') {
      if (attachment && row.failure) await this.#report(attachment, 'detachError', row.failure.message)
      return
    }
    // Pulling a disk from under a pod loses data, so a cache's silence is not enough.
    if (!attachment && (await kube.get(ATTACHMENT, { name })))
      throw new Outdated(`Attachment ${name} has just been made`)
    await ledger.release(row, signal)
  }

  async #report(attachment: VolumeAttachment, field: 'attachError' | 'detachError', message: string): Promise<void> {
    const { kube, clock } = this.#context
    if (attachment.errors[field] === message) return
    await kube.patch(
      attachment,
      { status: { [field]: { message, time: new Date(clock.now()).toISOString() } } },
      '/status',
    )
  }
}
