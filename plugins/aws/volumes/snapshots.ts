import type { Snapshot as EbsSnapshot, Filter } from '@aws-sdk/client-ec2'
import { tolerate } from '../../kit/refusals.ts'
import { GIB } from '../../kit/volumes.ts'
import { PluginError, type ResourceKey, type Snapshot, type SnapshotSpec } from '../../sdk/index.ts'
import type { Call } from '../account.ts'
import { elect, findOrMake, insist, named, waitFor } from '../consistency.ts'
import { NOT_FOUND, OUT_OF_DATE } from '../errors.ts'
import { type Driver, refuseToReplace } from '../resources.ts'
import { keyOf, madeUnder, ownedBy, soughtBy, tagging } from '../tags.ts'
import { readDisk } from './disks.ts'

type Purpose = 'snapshot' | 'clone-source'

const idOf = ({ SnapshotId }: EbsSnapshot): string | undefined => SnapshotId

export const snapshots: Driver<SnapshotSpec, Snapshot> = {
  ensure: async (call, key, { volume }) =>
    describe(await insist(call, OUT_OF_DATE, () => takeSnapshot(call, key, 'snapshot', volume))),

  async find(call, key) {
    const snapshot = elect(await searchSnapshots(call, soughtBy(key, 'snapshot', 'snapshot-id')), { idOf })
    return snapshot && describe(snapshot)
  },

  list: async (call, owner) => (await searchSnapshots(call, ownedBy(owner, 'snapshot'))).map(describe),

  remove: (call, key) => deleteSnapshots(call, key, 'snapshot'),
}

export function searchSnapshots(call: Call, Filters: Filter[]): Promise<EbsSnapshot[]> {
  return call.ec2.list('DescribeSnapshots', 'Snapshots', { OwnerIds: ['self'], Filters, MaxResults: 1000 })
}

/** Returns once it can be restored. */
export async function takeSnapshot(call: Call, key: ResourceKey, role: Purpose, volume: string): Promise<EbsSnapshot> {
  let snapshot = await findOrMake(call, {
    look: () => searchSnapshots(call, madeUnder(key, role, 'snapshot-id')),
    idOf,
    async create() {
      refuseToReplace(key)
      const { VolumeId } = await named(call, `volume ${volume}`, () => readDisk(call, volume))
      const TagSpecifications = tagging(call, 'snapshot', key, { role })
      return (await call.ec2.send('CreateSnapshot', { VolumeId, TagSpecifications })).SnapshotId
    },
    discard: (SnapshotId) => call.ec2.send('DeleteSnapshot', { SnapshotId }),
  })
  const { SnapshotId = '' } = snapshot
  if (snapshot.State === 'pending') {
    snapshot = await waitFor(call, `${SnapshotId} to be complete`, async () => {
      const { Snapshots = [] } = await call.ec2.send('DescribeSnapshots', { SnapshotIds: [SnapshotId] })
      return Snapshots.find(({ State }) => State !== 'pending')
    })
  }
  if (snapshot.State === 'completed') return snapshot
  // It holds nothing, and would stand in the way of the next attempt.
  if (snapshot.State === 'error') await tolerate(NOT_FOUND, call.ec2.send('DeleteSnapshot', { SnapshotId }))
  throw new PluginError('transient', `The snapshot of ${volume} failed: ${snapshot.StateMessage ?? snapshot.State}`)
}

export async function deleteSnapshots(call: Call, key: ResourceKey, role: Purpose): Promise<void> {
  for (const { SnapshotId } of await searchSnapshots(call, madeUnder(key, role, 'snapshot-id'))) {
    await tolerate(NOT_FOUND, call.ec2.send('DeleteSnapshot', { SnapshotId }))
  }
}

export function describe(snapshot: EbsSnapshot): Snapshot {
  return { key: keyOf(snapshot), id: snapshot.SnapshotId ?? '', sizeBytes: (snapshot.VolumeSize ?? 0) * GIB }
}
