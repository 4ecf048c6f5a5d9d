import { z } from 'zod'
import { tolerate } from '../../kit/refusals.ts'
import { inLanes } from '../../kit/together.ts'
import { validate } from '../../kit/validate.ts'
import { MIB, stillAttached } from '../../kit/volumes.ts'
import { PluginError, type ResourceKey, type Volume, type VolumeSpec } from '../../sdk/index.ts'
import type { Call, Driver } from '../call.ts'
import { checkZone, zoneOf } from '../catalog.ts'
import { bytesOf, growth } from '../machines/devices.ts'
import { reconfigure } from '../machines/vms.ts'
import { keyInName, nameOf, namePrefixOf, refuseToReplace } from '../ownership.ts'
import { understand } from '../soap/shapes.ts'
import { outwait, runTask } from '../soap/tasks.ts'
import { typed } from '../soap/xml.ts'
import { confirmGone, Disk, disksNamed, findDisk, type Holder, holderOf, READS_AT_ONCE } from './disks.ts'

const _this = 'vStorageObjectManager'

const Spec = z.object({
  sizeBytes: z
    .int()
    .positive()
    .transform((bytes) => Math.ceil(bytes / MIB) * MIB),
  grade: z.strictObject({ type: z.enum(['thin', 'lazyZeroedThick', 'eagerZeroedThick']).default('thin') }).prefault({}),
  source: z.never('vSphere has no snapshots or clones of volumes').optional(),
})

type Sighting = { disk: Disk; holder: Holder | undefined }

export const volumes: Driver<VolumeSpec, Volume> = {
  async ensure(call, key, given) {
    checkZone(call.settings, given.zone)
    const spec = validate(Spec, given, 'volume')
    if (key.cloudId === undefined) await outwait(call, 'createDisk')
    const seen = (await under(call, key))[0] ?? (await make(call, key, spec))
    const volume = describe(call, seen)
    if (volume.sizeBytes >= spec.sizeBytes) return volume
    await grow(call, seen, spec.sizeBytes)
    return { ...volume, sizeBytes: spec.sizeBytes }
  },

  async find(call, key) {
    const [seen] = await (key.cloudId === undefined
      ? under(call, key)
      : sight(call, [await findDisk(call, key.cloudId)]))
    if (!seen && key.cloudId === undefined) await confirmGone(call, nameOf(key))
    return seen && describe(call, seen)
  },

  async list(call, owner) {
    const disks = await disksNamed(call, (name) => name === namePrefixOf(owner) + keyInName(name))
    return (await sight(call, disks)).map((seen) => describe(call, seen))
  },

  async remove(call, key) {
    await outwait(call, 'createDisk')
    const doomed = await under(call, key)
    if (doomed.length === 0) await confirmGone(call, nameOf(key))
    const holder = doomed[0]?.holder
    if (holder) throw stillAttached(nameOf(key), holder.vm.name)
    for (const { disk } of doomed) await discard(call, disk)
  },
}

async function sight(call: Call, disks: (Disk | undefined)[]): Promise<Sighting[]> {
  const look = async (disk: Disk): Promise<Sighting> => ({ disk, holder: await holderOf(call, disk) })
  const present = disks.filter((disk) => disk !== undefined)
  const sightings = await inLanes(READS_AT_ONCE, present, (disk) => tolerate(/^NotFound$/, look(disk)))
  return sightings.filter((seen) => seen !== undefined)
}

/** Names of disks can repeat. Of twins, every worker puts the same one first: that in use, or else the oldest. */
async function under(call: Call, key: ResourceKey): Promise<Sighting[]> {
  const isIt = (name?: string): boolean => name === nameOf(key)
  const disks = key.cloudId === undefined ? await disksNamed(call, isIt) : [await findDisk(call, key.cloudId)]
  const twins = disks.filter((disk) => isIt(disk?.name))
  return (await sight(call, twins)).sort(
    (one, other) =>
      Number(!one.holder) - Number(!other.holder) ||
      one.disk.createTime - other.disk.createTime ||
      one.disk.id.localeCompare(other.disk.id),
  )
}

/** Of two that are made at once, the one that does not come first is deleted, and only by its maker. */
async function make(call: Call, key: ResourceKey, { sizeBytes, grade }: z.output<typeof Spec>): Promise<Sighting> {
  refuseToReplace(key)
  const { datastore } = await call.place()
  const backingSpec = typed('VslmCreateSpecDiskFileBackingSpec', { datastore, provisioningType: grade.type })
  const spec = { name: nameOf(key), keepAfterDeleteVm: true, backingSpec, capacityInMB: sizeBytes / MIB }
  const made = understand(Disk, await runTask(call, 'CreateDisk_Task', { _this, spec }), 'a new disk')
  await outwait(call, 'createDisk')
  const [chosen] = await under(call, key)
  if (!chosen) throw new PluginError('transient', `The new disk ${made.id} does not show yet.`)
  if (chosen.disk.id !== made.id) await discard(call, made)
  return chosen
}

async function grow(call: Call, { disk: { id, datastore }, holder }: Sighting, bytes: number): Promise<void> {
  // A running machine has the file locked.
  if (holder) await reconfigure(call, holder.vm, { deviceChange: growth(holder.device, bytes) })
  else await runTask(call, 'ExtendDisk_Task', { _this, id: { id }, datastore, newCapacityInMB: bytes / MIB })
}

async function discard(call: Call, { id, datastore }: Disk): Promise<void> {
  await tolerate(/^NotFound$/, runTask(call, 'DeleteVStorageObject_Task', { _this, id: { id }, datastore }))
}

function describe({ settings }: Call, { disk, holder }: Sighting): Volume {
  return {
    key: keyInName(disk.name),
    id: disk.id,
    zone: zoneOf(settings),
    sizeBytes: holder ? bytesOf(holder.device) : disk.bytes,
    ...(holder && { attachedTo: holder.vm.id }),
  }
}
