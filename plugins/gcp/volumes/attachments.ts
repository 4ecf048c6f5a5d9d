import type { compute_v1 } from '@googleapis/compute'
import { stillAttached } from '../../kit/volumes.ts'
import type { Attachments } from '../../sdk/index.ts'
import type { Account, Instance } from '../account.ts'
import { isInvalid } from '../api/errors.ts'
import { idIn, nameIn } from '../api/links.ts'

type Slot = compute_v1.Schema$AttachedDisk

export function attachments(account: Account): Attachments {
  const { compute, disks, instances } = account

  function slotOf(instance: Instance | undefined, volume: string): Slot | undefined {
    return instance?.disks?.find(({ source }) => idIn(source) === disks.canonical(volume))
  }

  return {
    async attach(volume, machine, signal) {
      const id = instances.canonical(machine)
      const other = (await disks.require(volume, signal)).users?.map(idIn).find((user) => user !== id)
      if (other) throw stillAttached(volume, other)
      const slot = slotOf(await instances.require(id, signal), volume)
      const deviceName = slot?.deviceName ?? nameIn(volume)
      if (!slot) {
        const requestBody = { source: disks.canonical(volume), deviceName, mode: 'READ_WRITE', autoDelete: false }
        await instances.change(
          id,
          `attach ${volume} to`,
          (params, options) => compute.instances.attachDisk({ ...params, requestBody }, options),
          signal,
        )
      }
      // The udev rules of Google's guest environment make this link, for SCSI and NVMe alike.
      return { device: `/dev/disk/by-id/google-${deviceName}` }
    },

    async detach(volume, machine, signal) {
      const slot = slotOf(await instances.get(machine, signal), volume)
      if (slot) await unplug(account, machine, slot, signal)
    },
  }
}

export async function unplug(
  { compute, instances }: Account,
  machine: string,
  slot: Slot,
  signal: AbortSignal,
): Promise<void> {
  const deviceName = slot.deviceName ?? ''
  try {
    await instances.change(
      machine,
      `detach ${idIn(slot.source)} from`,
      (params, options) => compute.instances.detachDisk({ ...params, deviceName }, options),
      signal,
    )
  } catch (error) {
    // Google calls it a wrong request when another call has detached the disk, or deleted the machine, meanwhile.
    const slots = isInvalid(error) ? (await instances.get(machine, signal))?.disks : [slot]
    if (slots?.some((other) => other.deviceName === deviceName)) throw error
  }
}
