import type { DataDisk, VirtualMachine } from '@azure/arm-compute'
import { stillAttached } from '../../kit/volumes.ts'
import { type Attachments, PluginError } from '../../sdk/index.ts'
import type { Account } from '../account.ts'
import { AzureError, ifGone } from '../arm/errors.ts'
import { isSame } from '../arm/ids.ts'
import { SharedEdits } from '../arm/shared-edits.ts'

export function attachments(account: Account): Attachments {
  const { clients, disks, machines, operations } = account

  // Azure allows a VM 12 updates in a burst and then 4 a minute, so those that wait for one VM go together.
  const edits = new SharedEdits<VirtualMachine>({
    getSettled: (id, signal) => machines.getSettled(id, signal),
    remove: (id) => Promise.reject(new Error(`An attachment cannot remove ${id}.`)),
    put(id, machine, signal, conditions) {
      const { group, name } = machines.parse(id)
      // A size that is sent back would undo, or be refused for, a growth of the disk since it was read.
      const dataDisks = dataDisksOf(machine).map(({ diskSizeGB: _size, ...entry }) => entry)
      const update = { storageProfile: { dataDisks } }
      return operations.run(
        (options) => clients.compute.virtualMachines.update(group, name, update, options),
        signal,
        conditions,
      )
    },
  })

  async function detach(volume: string, machine: string, signal: AbortSignal): Promise<void> {
    await edits
      .apply(machines.canonical(machine), (current) => current && withoutDisk(current, volume), signal)
      .catch(ifGone)
  }

  return {
    detach,

    async attach(volume, machine, signal) {
      const id = machines.canonical(machine)
      const { managedBy } = await disks.require(volume, signal)
      if (managedBy && !isSame(managedBy, id)) throw stillAttached(volume, managedBy)
      const holder = await edits
        .apply(id, (current) => current && withDisk(current, volume), signal)
        .catch(async (error: unknown) => {
          // A failed update stays in the VM's list of disks, where it would fail every later one.
          if (error instanceof AzureError && error.status === undefined && !managedBy) await detach(volume, id, signal)
          throw error
        })
      if (!holder) throw new PluginError('invalid', `Azure has no ${id}.`)
      const entry = dataDisksOf(holder).find(isFor(volume))
      if (!entry) throw new PluginError('transient', `${volume} was detached while it was being attached.`)
      // The udev rules of Debian's waagent package make this link.
      return { device: `/dev/disk/azure/scsi1/lun${entry.lun}` }
    },
  }
}

function dataDisksOf({ storageProfile }: VirtualMachine): DataDisk[] {
  return storageProfile?.dataDisks ?? []
}

function isFor(volume: string): (entry: DataDisk) => boolean {
  return ({ managedDisk }) => isSame(managedDisk?.id, volume)
}

function withDisk(machine: VirtualMachine, volume: string): VirtualMachine {
  const present = dataDisksOf(machine)
  const entry = present.find(isFor(volume))
  if (entry?.toBeDetached) throw new PluginError('transient', `The volume ${volume} is still being detached.`)
  if (entry) return machine
  let lun = 0
  while (present.some((other) => other.lun === lun)) lun++
  const added: DataDisk = {
    lun,
    createOption: 'Attach',
    caching: 'None',
    deleteOption: 'Detach',
    managedDisk: { id: volume },
  }
  return { ...machine, storageProfile: { dataDisks: [...present, added] } }
}

/** The entry stays for this update, so that no other disk in it is given the same LUN. */
function withoutDisk(machine: VirtualMachine, volume: string): VirtualMachine {
  const present = dataDisksOf(machine)
  if (!present.some(isFor(volume))) return machine
  const dataDisks = present.map((entry) => (isFor(volume)(entry) ? { ...entry, toBeDetached: true } : entry))
  return { ...machine, storageProfile: { dataDisks } }
}
