// Reads first-class disks, which vCenter keeps apart from any machine.
import { z } from 'zod'
import { tolerate } from '../../kit/refusals.ts'
import { inLanes } from '../../kit/together.ts'
import { MIB } from '../../kit/volumes.ts'
import { PluginError } from '../../sdk/index.ts'
import type { Call } from '../call.ts'
import type { Device } from '../machines/devices.ts'
import { readVm, type Vm } from '../machines/vms.ts'
import { invoke } from '../soap/client.ts'
import { Fault, LocalizedFault } from '../soap/faults.ts'
import { readLinked } from '../soap/properties.ts'
import { Flag, Id, Integer, many, Reference, Text } from '../soap/shapes.ts'
import { Ref } from '../soap/xml.ts'

export const READS_AT_ONCE = 8
const _this = 'vStorageObjectManager'
/** A datastore that is not for this user, or not for disks, has none of ours. */
const NOT_FOR_US = /^(NoPermission|InvalidDatastore|NotSupported)$/

export const Disk = z
  .object({
    config: z.object({
      id: Id,
      name: z.string(),
      createTime: z.string().transform(Date.parse),
      backing: z.object({ datastore: Reference }),
      capacityInMB: Integer,
    }),
  })
  .transform(({ config: { backing, capacityInMB, ...rest } }) => ({ ...rest, ...backing, bytes: capacityInMB * MIB }))

export type Disk = z.infer<typeof Disk>

export type Holder = { vm: Vm; device: Device }

const DATASTORES = { type: 'Datastore', shape: z.object({ name: Text, 'summary.accessible': Flag }) }
const Associations = z.object({
  vmDiskAssociations: many(z.object({ vmId: z.string() })),
  fault: LocalizedFault.optional(),
})

/** The cluster's other datastores. A disk moves there along with its machine, by Storage vMotion. */
async function elsewhere(call: Call): Promise<{ open: Ref[]; closed: string[] }> {
  const { cluster, datastore } = await call.place()
  const all = await readLinked(call, DATASTORES, { from: cluster, path: 'datastore' })
  const others = all.filter(({ ref }) => ref.id !== datastore.id)
  return {
    open: others.filter((one) => one['summary.accessible']).map(({ ref }) => ref),
    closed: others.filter((one) => !one['summary.accessible']).map(({ name }) => name),
  }
}

async function readDisk(call: Call, datastore: Ref, id: string): Promise<Disk | undefined> {
  const disk = await tolerate(
    /^NotFound$/,
    invoke(call, 'RetrieveVStorageObject', { _this, id: { id }, datastore }, Disk),
  )
  if (disk) call.diskNames.set(id, disk.name)
  return disk
}

export async function findDisk(call: Call, id: string): Promise<Disk | undefined> {
  const atHome = await readDisk(call, (await call.place()).datastore, id)
  if (atHome) return atHome
  for (const datastore of (await elsewhere(call)).open) {
    const moved = await tolerate(NOT_FOR_US, readDisk(call, datastore, id))
    if (moved) return moved
  }
  await confirmGone(call, id)
  return undefined
}

/** Throws unless every datastore that the disk might be on could be searched. */
export async function confirmGone(call: Call, disk: string): Promise<void> {
  const { closed } = await elsewhere(call)
  if (closed.length === 0) return
  throw new PluginError('transient', `The disk ${disk} may be on ${closed.join(' or ')}, which cannot be reached.`)
}

export async function disksNamed(call: Call, isWanted: (name: string) => boolean): Promise<Disk[]> {
  async function search(datastore: Ref): Promise<Disk[]> {
    const ids = await invoke(call, 'ListVStorageObject', { _this, datastore }, many(Id))
    const likely = ids.filter((id) => !call.diskNames.has(id) || isWanted(call.diskNames.get(id) ?? ''))
    const disks = await inLanes(READS_AT_ONCE, likely, (id) => readDisk(call, datastore, id))
    return disks.filter((disk) => disk !== undefined).filter(({ name }) => isWanted(name))
  }
  const atHome = await search((await call.place()).datastore)
  const moved = await inLanes(READS_AT_ONCE, (await elsewhere(call)).open, (other) =>
    tolerate(NOT_FOR_US, search(other)),
  )
  return [...atHome, ...moved.flatMap((disks) => disks ?? [])]
}

export function holding(vm: Vm | undefined, disk: string): Holder | undefined {
  const device = vm?.devices.find(({ vDiskId }) => vDiskId === disk)
  return vm && device && { vm, device }
}

/** The machine that has it, running or not, and whoever made that. */
export async function holderOf(call: Call, { id, datastore }: Disk): Promise<Holder | undefined> {
  const ids = { id: { id }, datastore }
  const [answer] = await invoke(call, 'RetrieveVStorageObjectAssociations', { _this, ids }, many(Associations))
  if (answer?.fault) throw new Fault(`to tell who has the disk ${id}`, answer.fault)
  for (const { vmId } of answer?.vmDiskAssociations ?? []) {
    const holder = holding(await readVm(call, new Ref('VirtualMachine', vmId)), id)
    if (holder) return holder
  }
  return undefined
}
