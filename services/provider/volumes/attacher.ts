import type { Resource, ResourceRequest } from '../../../plugins/sdk/index.ts'
import type { Context, Controller } from '../context.ts'
import type { KubeObject } from '../kube/objects.ts'
import { subjectOf } from '../ledger/orders.ts'
import { ATTACHMENT, type Volume, type VolumeAttachment } from '../model/storage.ts'
import { ATTACHER_FINALIZER, DRIVER } from '../names.ts'
import { poolMachineNamed } from '../nodes/fleet.ts'
import { SECOND, timestamp } from '../runtime/clock.ts'
import type { Checked } from '../runtime/errors.ts'
import { type Outcome, SETTLED, type WorkQueue, wait } from '../runtime/work-queue.ts'
import { isUsable, volumesOf, whyUnusable } from './disks.ts'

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
    const addAttachmentsOf = (volume: Volume): void => {
      for (const { name } of cluster.attachmentsOf(volume.name)) queue.add(name)
    }
    cluster.attachments.subscribe(({ name }) => queue.add(name))
    cluster.volumes.subscribe(addAttachmentsOf)
    ledger.rows.subscribe(({ kind, key, parent, subject }) => {
      if (kind === 'attachment' && subject) queue.add(subject.name)
      // Another node may be waiting for the disk.
      const disk = ledger.get('volume', kind === 'attachment' ? parent : key)
      for (const volume of disk ? volumesOf(disk, cluster) : []) addAttachmentsOf(volume)
    })
  }

  subjectsOf(name: string): (KubeObject | undefined)[] {
    const { attachments, volumes } = this.#context.cluster
    const attachment = attachments.get(name)
    return [attachment, attachment && volumes.get(attachment.volumeName)]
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
    const { cluster, kube, events, ledger, orders, signal } = this.#context
    const volume = cluster.volumes.get(seen.volumeName)
    // Nothing is written to a disk until the ledger knows that it may hold data. The disk keeper is seeing to that.
    if (!row && ledger.withHandle('volume', volume?.disk)?.spec.provisional) return SETTLED
    if (volume && !volume.deletedAt) await kube.addFinalizer(volume, ATTACHER_FINALIZER)
    const attachment = await kube.addFinalizer(seen, ATTACHER_FINALIZER)
    const order = this.#orderFor(attachment, volume, row)
    if (order.problem !== undefined) {
      await this.#report(attachment, 'attachError', order.problem)
      return wait(RETRY_MS)
    }

    if (volume && row?.phase === 'lost')
      events.warning(volume, 'VolumeDetached', `The disk was detached from ${seen.nodeName} outside Slipway.`)
    this.#ordering.add(order.value.parent)
    const progress = await orders.place(order.value, signal).finally(() => this.#ordering.delete(order.value.parent))
    if (progress.trouble) await this.#report(attachment, 'attachError', progress.trouble)
    if (progress.ready) await this.#confirm(attachment, progress.state.device)
    return progress.outcome
  }

  async #confirm(attachment: VolumeAttachment, device: string): Promise<void> {
    if (attachment.attached && attachment.device === device && !attachment.errors.attachError) return
    const { cluster, kube } = this.#context
    const attachmentMetadata = {
      device,
      ...(cluster.volumes.get(attachment.volumeName)?.readOnly && { readOnly: 'true' }),
    }
    const status = { attached: true, attachmentMetadata, attachError: null }
    await kube.patch(attachment, { status }, '/status')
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
    const disk = ledger.withHandle('volume', volume.disk)
    if (!disk || !isUsable(disk)) return { problem: `The disk of PersistentVolume ${volumeName} ${whyUnusable(disk)}` }
    const machine = poolMachineNamed(ledger, nodeName)?.machine
    if (!machine) return { problem: `Node ${nodeName} is in none of the cluster's pools.` }
    if (machine.cloud !== disk.cloud) {
      return {
        problem: `Node ${nodeName} is on ${machine.cloud}, and the disk of PersistentVolume ${volumeName} on ${disk.cloud}.`,
      }
    }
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
    if (!attachment) await kube.confirm(ATTACHMENT, { name }, undefined)
    await ledger.release(row, signal)
  }

  async #report(attachment: VolumeAttachment, field: 'attachError' | 'detachError', message: string): Promise<void> {
    const { kube, clock } = this.#context
    if (attachment.errors[field] === message) return
    await kube.patch(attachment, { status: { [field]: { message, time: timestamp(clock) } } }, '/status')
  }
}
