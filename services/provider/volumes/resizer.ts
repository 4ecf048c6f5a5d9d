import { formatBytes } from '../../client/quantity.ts'
import type { Context, Controller } from '../context.ts'
import { type KubeObject, keyOf } from '../kube/objects.ts'
import { isProvided } from '../ledger/orders.ts'
import type { Claim, Volume } from '../model/storage.ts'
import { MINUTE, timestamp } from '../runtime/clock.ts'
import { type Outcome, SETTLED, type WorkQueue, wait } from '../runtime/work-queue.ts'
import { TOO_LARGE } from './claims.ts'
import { boundTo, type Disk, isUsable, volumesOf, whyUnusable } from './disks.ts'

type Stage = 'ControllerResizeInProgress' | 'ControllerResizeInfeasible' | 'NodeResizePending'
type Conditions = Partial<Record<(typeof CONDITIONS)[number], string>>

const CONDITIONS = ['Resizing', 'ControllerResizeError', 'FileSystemResizePending'] as const
const NO_NODE_EXPANSION = 'volume.kubernetes.io/node-expansion-not-required'

/**
 * Takes a claim that asks for more through its expansion. What it records as allocated is what the disk keeper then asks
 * of the cloud, so a quota counts the space before it exists. The kubelet finishes by growing the filesystem.
 */
export class Resizer implements Controller {
  readonly name = 'resizer'
  readonly #context: Context

  constructor(context: Context) {
    this.#context = context
  }

  watch(queue: WorkQueue): void {
    const { cluster, ledger } = this.#context
    const addClaimOf = ({ claim }: Volume): unknown => claim && queue.add(keyOf(claim))
    const newsOf = (disk: Disk | undefined): string =>
      `${disk?.phase} ${disk?.state?.sizeBytes} ${disk?.failure?.message}`
    cluster.claims.subscribe((claim) => queue.add(keyOf(claim)))
    cluster.volumes.subscribe(addClaimOf)
    ledger.rows.subscribe((row, { before, after }) => {
      if (row.kind === 'volume' && newsOf(before as Disk) !== newsOf(after as Disk))
        volumesOf(row, cluster).forEach(addClaimOf)
    })
  }

  subjectsOf(key: string): (KubeObject | undefined)[] {
    const { claims, volumes } = this.#context.cluster
    return [volumes.get(claims.get(key)?.spec.volumeName ?? '')]
  }

  async reconcile(key: string): Promise<Outcome> {
    const { cluster, events } = this.#context
    const claim = cluster.claims.get(key)
    const volume = claim && boundTo(claim, cluster)
    if (!claim || !volume?.disk || !asksForMore(claim)) return SETTLED
    if (volume.sizeBytes >= claim.sizeBytes) await this.#finish(claim, volume)
    else if (!Number.isSafeInteger(claim.sizeBytes)) await this.#fail(claim, TOO_LARGE, true)
    else if (claim.allocatedBytes === claim.sizeBytes && claim.resizeStage?.startsWith('Controller')) {
      return this.#follow(claim, volume)
    } else {
      const allocatedResources = { storage: formatBytes(claim.sizeBytes) }
      await this.#mark(claim, 'ControllerResizeInProgress', { Resizing: '' }, { allocatedResources })
      events.normal(claim, 'Resizing', `Growing the disk to ${allocatedResources.storage}`)
    }
    return SETTLED
  }

  async #follow(claim: Claim, volume: Volume): Promise<Outcome> {
    const { kube, ledger, signal } = this.#context
    const disk = ledger.withHandle('volume', volume.disk)
    if (!disk?.state || !isUsable(disk)) await this.#fail(claim, `The disk ${whyUnusable(disk)}`, true)
    else if (disk.state.sizeBytes >= claim.sizeBytes) {
      await kube.patch(volume, { spec: { capacity: { storage: formatBytes(disk.state.sizeBytes) } } })
    } else if (!isProvided(disk)) {
      await this.#fail(
        claim,
        'The disk was not made for a claim. Grow it where it was made, and the claim will follow.',
        true,
      )
      await ledger.check(disk, signal)
      return wait(MINUTE)
    } else if (disk.failure && disk.spec.sizeBytes === claim.sizeBytes) {
      await this.#fail(claim, disk.failure.message, disk.failure.kind === 'invalid')
    }
    return SETTLED
  }

  async #fail(claim: Claim, why: string, isInfeasible: boolean): Promise<void> {
    this.#context.events.warning(claim, 'VolumeResizeFailed', why)
    if (claim.conditions.some(({ type, message }) => type === 'ControllerResizeError' && message === why)) return
    const stage = isInfeasible ? 'ControllerResizeInfeasible' : 'ControllerResizeInProgress'
    await this.#mark(claim, stage, { Resizing: '', ControllerResizeError: why })
  }

  async #finish(claim: Claim, volume: Volume): Promise<void> {
    const { kube, events } = this.#context
    const storage = formatBytes(volume.sizeBytes)
    if (volume.mode === 'Block') {
      const annotated = await kube.patch(claim, { metadata: { annotations: { [NO_NODE_EXPANSION]: 'true' } } })
      await this.#mark(annotated, null, {}, { capacity: { storage } })
      events.normal(claim, 'VolumeResizeSuccessful', `The disk has grown to ${storage}`)
    } else if (!claim.resizeStage?.startsWith('Node')) {
      const message = `The disk has grown to ${storage}. Its filesystem follows on the node of a pod that uses it.`
      await this.#mark(claim, 'NodeResizePending', { FileSystemResizePending: message })
      events.normal(claim, 'FileSystemResizeRequired', message)
    }
  }

  /** `ours` replaces all the conditions that this controller sets. */
  async #mark(claim: Claim, stage: Stage | null, ours: Conditions, more: object = {}): Promise<void> {
    const { kube, clock } = this.#context
    const lastTransitionTime = timestamp(clock)
    const conditions = [
      ...claim.conditions.filter(({ type }) => !CONDITIONS.some((own) => own === type)),
      ...Object.entries(ours).map(([type, message]) => ({ type, status: 'True', message, lastTransitionTime })),
    ]
    await kube.patch(
      claim,
      { status: { ...more, conditions, allocatedResourceStatuses: { storage: stage } } },
      '/status',
    )
  }
}

function asksForMore({ sizeBytes, capacityBytes, deletedAt }: Claim): boolean {
  return capacityBytes > 0 && sizeBytes > capacityBytes && !deletedAt
}
