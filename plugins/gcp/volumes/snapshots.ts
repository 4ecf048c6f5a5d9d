import { GIB } from '../../kit/volumes.ts'
import { type Iaas, PluginError, type Snapshot as State } from '../../sdk/index.ts'
import type { Account, Snapshot } from '../account.ts'
import { idIn } from '../api/links.ts'
import { Estate } from '../estate.ts'
import { checkNew, excludes, keyIn, labelsOf } from '../ownership.ts'
import { readers } from '../readers.ts'

export function snapshots(account: Account): Iaas['snapshots'] {
  const { snapshots } = account
  return {
    ...readers(account, 'snapshot', snapshots, describe),

    async ensure(key, { volume }, signal) {
      if (key.cloudId && !(await snapshots.get(key.cloudId, signal))) checkNew(key)
      return describe(await takeSnapshot(account, Estate.of(account, key, 'snapshot', signal), volume))
    },

    async remove(key, signal) {
      const estate = Estate.of(account, key, 'snapshot', signal)
      if (!excludes(key, snapshots.id(estate.name))) await estate.discard(snapshots, snapshots.id(estate.name))
    },
  }
}

/** Returns once it can be restored. */
export async function takeSnapshot(
  { disks, region, snapshots }: Account,
  estate: Estate,
  volume: string,
): Promise<Snapshot> {
  const id = snapshots.id(estate.name)
  const snapshot = await estate.provide(snapshots, id, {
    labels: labelsOf(estate.mark),
    sourceDisk: disks.canonical(volume),
    // By default the data would leave the region.
    storageLocations: [region.name],
  })
  if (snapshot.status !== 'FAILED') return snapshot
  await snapshots.remove(id, estate.signal)
  throw new PluginError('transient', `GCP failed to take a snapshot of ${volume}.`)
}

function describe(snapshot: Snapshot): State {
  return { key: keyIn(snapshot), id: idIn(snapshot.selfLink), sizeBytes: Number(snapshot.diskSizeGb ?? 0) * GIB }
}
