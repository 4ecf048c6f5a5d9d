import type { Context, Controller } from '../context.ts'
import { keyOf } from '../kube/objects.ts'
import { CLAIM } from '../model/storage.ts'
import { type Outcome, SETTLED, type WorkQueue } from '../runtime/work-queue.ts'
import { volumeNameFor } from './claims.ts'

/**
 * Releases a disk that is still being made for a claim that has gone without waiting for it, as when someone strips a
 * finalizer. A disk that the cloud has reported is left alone: it cannot be told from one that was retained.
 */
export class StrayDiskController implements Controller {
  readonly name = 'stray-disks'
  readonly #context: Context

  constructor(context: Context) {
    this.#context = context
  }

  watch(queue: WorkQueue): void {
    const { cluster, ledger } = this.#context
    cluster.claims.subscribe((claim, { before }) => queue.add(volumeNameFor(before ?? claim)))
    ledger.rows.subscribe(({ kind, name }) => {
      if (kind === 'volume') queue.add(name)
    })
  }

  async reconcile(name: string): Promise<Outcome> {
    const { cluster, kube, ledger, signal } = this.#context
    const disk = ledger.named('volume', name)
    if (!disk?.subject || disk.state || disk.phase === 'deleting') return SETTLED
    const { subject } = disk
    if (cluster.claims.get(keyOf(subject))?.uid === subject.uid) return SETTLED
    if ((await kube.get(CLAIM, subject))?.uid !== subject.uid) await ledger.release(disk, signal)
    return SETTLED
  }
}
