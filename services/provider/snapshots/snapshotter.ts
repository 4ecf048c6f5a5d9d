import type { Resource } from '../../../plugins/sdk/index.ts'
import { hashedName, snapshotName } from '../../client/cluster-names.ts'
import type { Context, Controller } from '../context.ts'
import { type KubeObject, keyOf } from '../kube/objects.ts'
import { isProvided, type Progress, stuck, subjectOf } from '../ledger/orders.ts'
import { SNAPSHOT, SNAPSHOT_CONTENT, type SnapshotContent } from '../model/snapshots.ts'
import { CONTENT_FINALIZER, DRIVER } from '../names.ts'
import { timestamp } from '../runtime/clock.ts'
import type { Lookup } from '../runtime/store.ts'
import { type Outcome, SETTLED, type WorkQueue } from '../runtime/work-queue.ts'
import { adoptionAgain, handlesOf, isUsable, whyUnusable } from '../volumes/disks.ts'
import { placeAnywhere } from '../volumes/placement.ts'

type Row = Resource<'snapshot'>

/** The name is what makes taking it safe to repeat. */
const nameFor = ({ snapshot }: SnapshotContent): string => snapshotName(snapshot.uid)

/** Takes, adopts and deletes the snapshot of each VolumeSnapshotContent of ours. */
export class Snapshotter implements Controller {
  readonly name = 'snapshotter'
  readonly #context: Context
  /** By handle or, until it has one, by the name of its row. */
  readonly #contentsFor: Lookup<SnapshotContent>

  constructor(context: Context) {
    this.#context = context
    this.#contentsFor = context.cluster.snapshotContents.index((content) =>
      content.driver === DRIVER ? (content.handle ?? nameFor(content)) : undefined,
    )
  }

  watch(queue: WorkQueue): void {
    const { cluster, ledger } = this.#context
    const addUsersOf = (row: Row | undefined): void => {
      for (const { name } of row ? this.#usersOf(row) : []) queue.add(name)
    }
    cluster.snapshotContents.subscribe((content) => {
      queue.add(content.name)
      addUsersOf(this.#rowOf(content))
    })
    cluster.snapshots.subscribe(({ contentName }) => queue.add(contentName))
    ledger.rows.subscribe((row) => row.kind === 'snapshot' && addUsersOf(row))
  }

  subjectsOf(name: string): (KubeObject | undefined)[] {
    return [this.#context.cluster.snapshotContents.get(name)]
  }

  async reconcile(name: string): Promise<Outcome> {
    const { cluster, kube } = this.#context
    const seen = cluster.snapshotContents.get(name)
    if (seen?.driver !== DRIVER) return SETTLED
    if (seen.deletedAt && !this.#isInUse(seen)) return this.#seeOut(seen)

    const content = seen.deletedAt ? seen : await kube.addFinalizer(seen, CONTENT_FINALIZER)
    const progress = await this.#order(content)
    if (progress.trouble) await this.#report(content, progress.trouble)
    if (!progress.ready || (content.isReady && !content.trouble)) return progress.outcome
    const status = {
      snapshotHandle: content.handle ?? progress.key,
      creationTime: Date.parse(this.#rowOf(content)?.createdAt ?? '') * 1e6,
      restoreSize: progress.state.sizeBytes,
      readyToUse: true,
      error: null,
    }
    await kube.patch(content, { status }, '/status')
    return SETTLED
  }

  #rowOf(content: SnapshotContent): Row | undefined {
    const { ledger } = this.#context
    return content.handle ? ledger.withHandle('snapshot', content.handle) : ledger.named('snapshot', nameFor(content))
  }

  #usersOf(row: Row): SnapshotContent[] {
    return [...handlesOf(row), row.name].flatMap(this.#contentsFor)
  }

  #isInUse({ snapshot: ref }: SnapshotContent): boolean {
    const snapshot = this.#context.cluster.snapshots.get(keyOf(ref))
    return snapshot !== undefined && snapshot.uid === ref.uid && !snapshot.deletedAt
  }

  async #order(content: SnapshotContent): Promise<Progress<'snapshot'>> {
    const { ledger, orders, signal } = this.#context
    const row = this.#rowOf(content)
    if (row?.adopted) return orders.place(adoptionAgain(row), signal)
    if (row?.state) return this.#keep(row)
    if (content.handle) return this.#adopt(content, content.handle)
    const { namespace = '', name, uid } = content.snapshot
    if (!uid) return stuck('Its volumeSnapshotRef has no uid. To take a snapshot, create only a VolumeSnapshot.')
    const disk = ledger.withHandle('volume', content.disk)
    if (!disk || !isUsable(disk)) return stuck(`The disk to take it of ${whyUnusable(disk)}`)
    const spec = { source: disk.key, retain: content.isRetained }
    const subject = { kind: SNAPSHOT.kind, namespace, name, uid }
    return orders.place<'snapshot'>(
      { kind: 'snapshot', name: nameFor(content), parent: disk.parent, spec, subject },
      signal,
    )
  }

  #keep(row: Row): Promise<Progress<'snapshot'>> {
    const { orders, signal } = this.#context
    return orders.revise(row, { ...row.spec, retain: this.#usersOf(row).some(({ isRetained }) => isRetained) }, signal)
  }

  async #adopt(content: SnapshotContent, adopt: string): Promise<Progress<'snapshot'>> {
    const { ledger, orders, signal } = this.#context
    const parent = placeAnywhere(undefined, ledger)?.network
    if (!parent) return stuck('The cluster has no node pool, so there is no cloud to look for it in.')
    const [name, subject] = [hashedName('snapshot', adopt), subjectOf(content)]
    return orders.place<'snapshot'>({ kind: 'snapshot', name, parent, subject, spec: {}, adopt }, signal)
  }

  async #seeOut(content: SnapshotContent): Promise<Outcome> {
    const { kube, ledger, signal } = this.#context
    const row = this.#rowOf(content)
    if (row?.phase === 'deleting') {
      if (row.failure) await this.#report(content, row.failure.message)
      return SETTLED
    }
    if (row && this.#isToGo(row, content)) {
      // Someone who has just switched it to Retain must not lose a race with the cache.
      await kube.confirm(SNAPSHOT_CONTENT, content, content)
      await ledger.release(row, signal)
      return SETTLED
    }
    // Once its content has gone, only the ledger can tell an uninstall that it is retained.
    if (row && isProvided(row) && content.isRetained && !row.spec.retain) return (await this.#keep(row)).outcome
    await kube.removeFinalizer(content, CONTENT_FINALIZER)
    return SETTLED
  }

  /** Releasing one that was adopted only takes it out of the ledger, and one that was refused holds nothing. */
  #isToGo(row: Row, content: SnapshotContent): boolean {
    const isNeeded = this.#usersOf(row).some(
      (other) => other.name !== content.name && (!other.deletedAt || other.isRetained || this.#isInUse(other)),
    )
    return !isNeeded && (!content.isRetained || row.adopted === true || (row.phase === 'failed' && !row.state))
  }

  async #report(content: SnapshotContent, message: string): Promise<void> {
    const { kube, clock } = this.#context
    if (content.trouble === message) return
    const error = { message, time: timestamp(clock) }
    await kube.patch(content, { status: { readyToUse: content.isReady, error } }, '/status')
  }
}
