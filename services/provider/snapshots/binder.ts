import { formatBytes } from '../../client/quantity.ts'
import type { Context, Controller } from '../context.ts'
import { type KubeObject, keyOf, type Ref } from '../kube/objects.ts'
import { isMeantFor, SNAPSHOT, SNAPSHOT_CONTENT, type Snapshot, type SnapshotContent } from '../model/snapshots.ts'
import type { Claim } from '../model/storage.ts'
import { DRIVER, SNAPSHOT_FINALIZER } from '../names.ts'
import { timestamp } from '../runtime/clock.ts'
import type { Lookup } from '../runtime/store.ts'
import { type Outcome, SETTLED, type WorkQueue } from '../runtime/work-queue.ts'
import { sourceKeyOf } from '../volumes/sources.ts'
import { contentFor } from './contents.ts'

/** Gives each VolumeSnapshot of ours a content, tells it how that is doing, and deletes the content after it. */
export class SnapshotBinder implements Controller {
  readonly name = 'snapshot-binder'
  readonly #context: Context
  readonly #awaitedBy: Lookup<Claim>

  constructor(context: Context) {
    this.#context = context
    this.#awaitedBy = context.cluster.claims.index((claim) =>
      !claim.spec.volumeName && !claim.deletedAt && claim.spec.dataSource?.kind === SNAPSHOT.kind
        ? sourceKeyOf(claim)
        : undefined,
    )
  }

  watch(queue: WorkQueue): void {
    const { cluster } = this.#context
    const add = (snapshots: Ref[]): void => {
      for (const snapshot of snapshots) queue.add(keyOf(snapshot))
    }
    const naming = cluster.snapshots.index(({ contentName }) => contentName)
    const unbound = cluster.snapshots.subset(({ isBound }) => !isBound)
    cluster.snapshots.subscribe((snapshot) => add([snapshot]))
    cluster.snapshotContents.subscribe(({ name }) => add(naming(name)))
    cluster.snapshotClasses.subscribe(() => add(unbound()))
    cluster.volumes.subscribe(({ claim }) => claim && add(cluster.unboundSnapshotsOf(keyOf(claim))))
    cluster.claims.subscribe((claim) => {
      add(cluster.unboundSnapshotsOf(keyOf(claim)))
      const source = sourceKeyOf(claim)
      if (source) queue.add(source)
    })
  }

  subjectsOf(key: string): (KubeObject | undefined)[] {
    return [this.#context.cluster.snapshots.get(key)]
  }

  async reconcile(key: string): Promise<Outcome> {
    const { cluster } = this.#context
    const snapshot = cluster.snapshots.get(key)
    if (!snapshot) return SETTLED
    const content = cluster.snapshotContents.get(snapshot.contentName)
    if (snapshot.deletedAt) await this.#seeOut(snapshot)
    else if (!content) await this.#create(snapshot)
    else if (content.driver === DRIVER) await this.#bind(snapshot, content)
    return SETTLED
  }

  async #create(snapshot: Snapshot): Promise<void> {
    const { cluster, kube, events } = this.#context
    // Taken again now, it would hold other data than it did.
    if (snapshot.isBound || !snapshot.claimName) {
      const why = `VolumeSnapshotContent ${snapshot.contentName} does not exist.`
      return this.#fail(snapshot, 'SnapshotContentMissing', why)
    }
    const content = contentFor(snapshot, cluster)
    if (content.problem !== undefined) return this.#fail(snapshot, 'SnapshotContentCreationFailed', content.problem)
    if (!content.value) return
    await kube.addFinalizer(snapshot, SNAPSHOT_FINALIZER)
    await kube.create(SNAPSHOT_CONTENT, content.value)
    events.normal(snapshot, 'CreatingSnapshot', `Taking a snapshot of claim ${snapshot.claimName}`)
  }

  async #bind(seen: Snapshot, content: SnapshotContent): Promise<void> {
    const { kube, events } = this.#context
    if (!isMeantFor(content, seen)) {
      const why = `VolumeSnapshotContent ${content.name} is meant for another VolumeSnapshot. See its volumeSnapshotRef.`
      return this.#fail(seen, 'SnapshotContentMisbound', why)
    }
    const snapshot = await kube.addFinalizer(seen, SNAPSHOT_FINALIZER)
    if (!content.snapshot.uid) await kube.patch(content, { spec: { volumeSnapshotRef: { uid: snapshot.uid } } })
    const { isReady, trouble, takenAt, sizeBytes } = content
    if (snapshot.isBound && snapshot.isReady === isReady && snapshot.trouble === trouble) return
    const status = {
      boundVolumeSnapshotContentName: content.name,
      readyToUse: isReady,
      error: trouble ? this.#errorOf(trouble) : null,
      ...(isReady && { creationTime: new Date(takenAt).toISOString(), restoreSize: formatBytes(sizeBytes) }),
    }
    await kube.patch(snapshot, { status }, '/status')
    if (trouble) events.warning(snapshot, 'SnapshotFailed', trouble)
    else if (isReady) events.normal(snapshot, 'SnapshotReady', 'The snapshot can be restored')
  }

  /** The status of one that may yet turn out to be another driver's is left to that driver's controller. */
  async #fail(snapshot: Snapshot, reason: string, why: string): Promise<void> {
    const { kube, events } = this.#context
    events.warning(snapshot, reason, why)
    if (!snapshot.finalizers.includes(SNAPSHOT_FINALIZER) || snapshot.trouble === why) return
    await kube.patch(snapshot, { status: { readyToUse: false, error: this.#errorOf(why) } }, '/status')
  }

  #errorOf(message: string): { message: string; time: string } {
    return { message, time: timestamp(this.#context.clock) }
  }

  async #seeOut(snapshot: Snapshot): Promise<void> {
    const { kube, events } = this.#context
    if (!snapshot.finalizers.includes(SNAPSHOT_FINALIZER)) return
    const [heir] = snapshot.isReady ? this.#awaitedBy(keyOf(snapshot)) : []
    if (heir) {
      const why = `The snapshot is kept until claim ${heir.name} has been restored from it, or is deleted.`
      return events.warning(snapshot, 'SnapshotDeletePending', why)
    }
    // The cache may lack a content that was made, or a policy that was changed, a moment ago.
    const content = await kube.get(SNAPSHOT_CONTENT, { name: snapshot.contentName })
    if (!content || content.isRetained || !isMeantFor(content, snapshot)) {
      await kube.removeFinalizer(snapshot, SNAPSHOT_FINALIZER)
    } else if (!content.deletedAt) await kube.delete(content)
    else if (content.trouble) events.warning(snapshot, 'SnapshotDeleteError', content.trouble)
  }
}
