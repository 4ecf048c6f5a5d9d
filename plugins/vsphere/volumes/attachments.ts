import { tolerate } from '../../kit/refusals.ts'
import { stillAttached } from '../../kit/volumes.ts'
import { type Attachment, PluginError } from '../../sdk/index.ts'
import type { Call } from '../call.ts'
import { freeController } from '../machines/devices.ts'
import { refuseUnderSnapshot } from '../machines/dismantle.ts'
import { findVm, readVm, type Vm } from '../machines/vms.ts'
import { GONE } from '../soap/faults.ts'
import { runTask } from '../soap/tasks.ts'
import { findDisk, type Holder, holderOf, holding } from './disks.ts'

export async function attach(call: Call, volume: string, machine: string): Promise<Attachment> {
  const vm = await findVm(call, machine)
  if (!vm) throw new PluginError('invalid', `There is no machine ${machine}.`)
  const holder = holding(vm, volume) ?? (await plugIn(call, volume, vm))
  const uuid = holder?.device.backing?.uuid
  if (!uuid) throw new PluginError('transient', `${vm.name} does not show the UUID of the volume ${volume} yet.`)
  return { device: `/dev/disk/by-id/wwn-0x${uuid.replace(/[- ]/g, '').toLowerCase()}` }
}

export async function detach(call: Call, volume: string, machine: string): Promise<void> {
  const holder = holding(await findVm(call, machine), volume)
  if (!holder) return
  refuseUnderSnapshot(holder.vm)
  await tolerate(GONE, runTask(call, 'DetachDisk_Task', { _this: holder.vm.ref, diskId: { id: volume } }))
}

async function plugIn(call: Call, id: string, vm: Vm): Promise<Holder | undefined> {
  const disk = await findDisk(call, id)
  if (!disk) throw new PluginError('invalid', `There is no volume ${id}.`)
  // Only a running machine locks its disks. vCenter would give this one to a second, if the first is off.
  const other = await holderOf(call, disk)
  if (other?.vm.id === vm.id) return other
  if (other) throw stillAttached(id, other.vm.name)
  const controllerKey = freeController(vm.devices)
  if (controllerKey === undefined) throw new PluginError('capacity', `${vm.name} takes no more volumes.`)
  // vCenter chooses the unit, so attachments that are made at once do not meet.
  await runTask(call, 'AttachDisk_Task', { _this: vm.ref, diskId: { id }, datastore: disk.datastore, controllerKey })
  return holding(await readVm(call, vm.ref), id)
}
