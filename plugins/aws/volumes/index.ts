import type { CreateVolumeRequest, Volume as Disk, VolumeType } from '@aws-sdk/client-ec2'
import { z } from 'zod'
import { tolerate } from '../../kit/refusals.ts'
import { DiskSpeed } from '../../kit/specs.ts'
import { validate } from '../../kit/validate.ts'
import { GIB, gibFor } from '../../kit/volumes.ts'
import { PluginError, type ResourceKey, type Volume, type VolumeSource, type VolumeSpec } from '../../sdk/index.ts'
import type { Call } from '../account.ts'
import { insist, makeWithToken, named, sight, waitFor } from '../consistency.ts'
import { NOT_FOUND, OUT_OF_DATE } from '../errors.ts'
import { checkUnchanged, type Driver, refuseToReplace } from '../resources.ts'
import { exactly, keyOf, madeUnder, ownedBy, soughtBy, tagging } from '../tags.ts'
import { attachmentOf, isKept, readDisk, searchDisks } from './disks.ts'
import { grow } from './growth.ts'
import { deleteSnapshots, describe as describeSnapshot, searchSnapshots, takeSnapshot } from './snapshots.ts'

/** The least size of each type, in GiB. */
const LEAST_GIB: Record<VolumeType, number> = {
  gp3: 1,
  gp3a: 1,
  gp2: 1,
  io1: 4,
  io2: 4,
  io2a: 4,
  st1: 125,
  sc1: 125,
  standard: 1,
}

const Grade = DiskSpeed.extend({
  type: z.enum(Object.keys(LEAST_GIB) as VolumeType[]).default('gp3'),
})

const Spec = z.object({ sizeBytes: z.number().positive(), grade: Grade.prefault({}) })

export const volumes: Driver<VolumeSpec, Volume> = {
  async ensure(call, key, spec) {
    const { sizeBytes, grade } = validate(Spec, spec, 'volume')
    const gib = gibFor(sizeBytes)
    const request = {
      AvailabilityZone: spec.zone,
      Size: Math.max(gib, LEAST_GIB[grade.type]),
      VolumeType: grade.type,
      Iops: grade.iops,
      Throughput: grade.throughputMiB,
    }
    const disk = await insist(call, OUT_OF_DATE, async () => {
      const [present] = await ownDisks(call, key)
      if (!present) return whenMade(call, await create(call, key, request, spec.source))
      checkUnchanged("A volume's zone", present.AvailabilityZone, spec.zone)
      return grow(call, isUsable(present) ? present : await whenMade(call, present.VolumeId ?? ''), gib)
    })
    if (spec.source?.kind === 'volume') await deleteSnapshots(call, { id: key.id, owner: key.owner }, 'clone-source')
    return describe(disk)
  },

  async find(call, key) {
    return (await searchDisks(call, soughtBy(key, 'volume', 'volume-id'))).map(describe)[0]
  },

  /** The snapshot that a clone is made through counts as a half-made volume, so that one left behind is swept up. */
  async list(call, owner) {
    const disks = await searchDisks(call, ownedBy(owner, 'volume'))
    const sources = await searchSnapshots(call, ownedBy(owner, 'clone-source'))
    return [...disks.map(describe), ...sources.map((source) => ({ ...describeSnapshot(source), zone: '' }))]
  },

  async remove(call, key) {
    for (const disk of await ownDisks(call, key)) {
      const holder = attachmentOf(disk)?.InstanceId
      if (holder) {
        throw new PluginError('transient', `The volume ${disk.VolumeId} is attached to ${holder}. Detach it first.`)
      }
      await tolerate(NOT_FOUND, call.ec2.send('DeleteVolume', { VolumeId: disk.VolumeId })).catch(async (error) => {
        // Another worker may be deleting it.
        if (await readDisk(call, disk.VolumeId ?? '')) throw error
      })
    }
    await deleteSnapshots(call, key, 'clone-source')
  },
}

const ownDisks = (call: Call, key: ResourceKey): Promise<Disk[]> =>
  searchDisks(call, madeUnder(key, 'volume', 'volume-id'))

const isUsable = ({ State }: Disk): boolean => State === 'available' || State === 'in-use'

async function create(
  call: Call,
  key: ResourceKey,
  request: CreateVolumeRequest,
  source: VolumeSource | undefined,
): Promise<string> {
  refuseToReplace(key)
  const whole = {
    ...request,
    SnapshotId: source && (await snapshotOf(call, key, source)),
    Encrypted: true,
    KmsKeyId: call.settings.kms_key,
    TagSpecifications: tagging(call, 'volume', key, { role: 'volume' }),
  }
  return makeWithToken(call, key, {
    look: async () => (await ownDisks(call, key))[0]?.VolumeId,
    async create(ClientToken) {
      const disk = await call.ec2.send('CreateVolume', { ...whole, ClientToken })
      return isKept(disk) ? disk.VolumeId : undefined
    },
  })
}

/** CopyVolumes would need no snapshot, but it copies only within a zone. */
async function snapshotOf(call: Call, key: ResourceKey, { kind, id }: VolumeSource): Promise<string | undefined> {
  if (kind === 'volume') return (await takeSnapshot(call, key, 'clone-source', id)).SnapshotId
  await named(call, `snapshot ${id}`, async () => (await searchSnapshots(call, [exactly('snapshot-id', id)]))[0])
  return id
}

/** AWS accepts a key that it cannot use, and deletes the volume a moment later. */
function whenMade(call: Call, id: string): Promise<Disk> {
  return waitFor(call, `${id} to be made`, async () => {
    const disk = await sight(call, () => readDisk(call, id))
    if (!disk) throw new PluginError('transient', `${id} has vanished. Check that the credential may use its key.`)
    if (disk.State === 'error') throw new PluginError('invalid', `AWS reports that the volume ${id} has failed.`)
    return isUsable(disk) && disk
  })
}

function describe(disk: Disk): Volume {
  const attachedTo = attachmentOf(disk)?.InstanceId
  return {
    key: keyOf(disk),
    id: disk.VolumeId ?? '',
    zone: disk.AvailabilityZone ?? '',
    sizeBytes: (disk.Size ?? 0) * GIB,
    ...(attachedTo && { attachedTo }),
    ...(disk.Encrypted && { blankIsNoise: true }),
  }
}
