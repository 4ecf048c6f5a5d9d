import { z } from 'zod'
import { DiskSpeed, VolumeOrder } from '../../kit/specs.ts'
import { validate } from '../../kit/validate.ts'
import { GIB, gibFor, stillAttached } from '../../kit/volumes.ts'
import { type Iaas, PluginError, type ResourceKey, type Volume } from '../../sdk/index.ts'
import type { Account, Disk } from '../account.ts'
import { isInvalid } from '../api/errors.ts'
import { idIn, nameIn, zoneIn } from '../api/links.ts'
import { Estate } from '../estate.ts'
import { checkNew, keyIn, labelsOf } from '../ownership.ts'
import { readers } from '../readers.ts'
import { attachments } from './attachments.ts'
import { takeSnapshot } from './snapshots.ts'

const Grade = DiskSpeed.extend({
  type: z
    .string()
    .regex(/^(pd|hyperdisk)(-[a-z]+)+$/, 'expected a type such as pd-balanced or hyperdisk-balanced')
    .default('pd-balanced'),
})

const Spec = VolumeOrder.extend({ grade: Grade.prefault({}) })

type Spec = z.infer<typeof Spec>

export function volumes(account: Account): Iaas['volumes'] {
  const { compute, disks, region, snapshots } = account

  /** Returns its id. */
  async function provide(estate: Estate, key: ResourceKey, spec: Spec): Promise<string> {
    const { signal, mark } = estate
    if (key.cloudId && (await disks.get(key.cloudId, signal))) return key.cloudId
    checkNew(key)
    await region.checkZone(spec.zone, signal)
    const id = disks.id(estate.name, spec.zone)
    const made = await estate.already(disks, id, 'get')
    if (made) return made
    const disk = {
      labels: labelsOf(mark),
      sizeGb: gibOf(spec),
      type: `zones/${spec.zone}/diskTypes/${spec.grade.type}`,
      provisionedIops: spec.grade.iops?.toString(),
      provisionedThroughput: spec.grade.throughputMiB?.toString(),
      ...(await sourceOf(key, spec, signal)),
    }
    await disks.create(id, estate.marked<Disk>(disk), signal)
    return id
  }

  /** Google clones a disk only within its zone and type. Otherwise a snapshot carries the data over. */
  async function sourceOf(key: ResourceKey, { source, zone, grade }: Spec, signal: AbortSignal): Promise<Disk> {
    if (!source) return {}
    if (source.kind === 'snapshot') return { sourceSnapshot: snapshots.canonical(source.id) }
    const { selfLink, type } = await disks.require(source.id, signal)
    if (zoneIn(selfLink) === zone && nameIn(type) === grade.type) return { sourceDisk: selfLink }
    return { sourceSnapshot: (await takeSnapshot(account, copyOf(key, signal), source.id)).selfLink }
  }

  /** It is listed with the other snapshots, so one that a late call leaves is found as a stray. */
  function copyOf(key: ResourceKey, signal: AbortSignal): Estate {
    return Estate.of(account, key, 'snapshot', signal)
  }

  function discardCopy(key: ResourceKey, signal: AbortSignal): Promise<void> {
    const copy = copyOf(key, signal)
    return copy.discard(snapshots, snapshots.id(copy.name))
  }

  async function grow(id: string, spec: Spec, signal: AbortSignal): Promise<Disk> {
    const requestBody = { sizeGb: gibOf(spec) }
    await disks
      .change(id, 'grow', (params, options) => compute.disks.resize({ ...params, requestBody }, options), signal)
      .catch(async (error: unknown) => {
        // Google calls it a wrong request when an earlier call, whose reply was lost, has got there first.
        if (!isInvalid(error) || describe(await disks.require(id, signal)).sizeBytes < spec.sizeBytes) throw error
      })
    return disks.require(id, signal)
  }

  return {
    ...readers(account, 'volume', disks, describe),
    ...attachments(account),

    async ensure(key, given, signal) {
      const spec = validate(Spec, given, 'volume')
      const estate = Estate.of(account, key, 'volume', signal)
      const id = await provide(estate, key, spec)
      const disk = estate.check(await disks.settled(id, 'get', signal))
      if (disk.status === 'FAILED') {
        // Only one that was never reported can have no data of its own.
        if (!key.cloudId) await disks.remove(id, signal)
        throw new PluginError('transient', `GCP failed to make ${id}.`)
      }
      if (nameIn(disk.sourceSnapshot) === estate.name) await discardCopy(key, signal)
      const volume = describe(disk)
      return volume.sizeBytes >= spec.sizeBytes ? volume : describe(await grow(id, spec, signal))
    },

    async remove(key, signal) {
      for (const disk of await Estate.of(account, key, 'volume', signal).everywhere(disks, key.cloudId)) {
        const { id, attachedTo } = describe(disk)
        if (attachedTo) throw stillAttached(id, attachedTo)
        await disks.remove(id, signal)
      }
      await discardCopy(key, signal)
    },
  }
}

function describe(disk: Disk): Volume {
  const [user] = disk.users ?? []
  return {
    key: keyIn(disk),
    id: idIn(disk.selfLink),
    zone: zoneIn(disk.selfLink),
    sizeBytes: Number(disk.sizeGb) * GIB,
    ...(user && { attachedTo: idIn(user) }),
  }
}

/** What Google calls a GB is a GiB. */
function gibOf({ sizeBytes }: Spec): string {
  return `${gibFor(sizeBytes)}`
}
