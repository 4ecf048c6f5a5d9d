import { randomInt } from 'node:crypto'
import type { Volume as Disk, Instance } from '@aws-sdk/client-ec2'
import { hasCode, tolerate } from '../../kit/refusals.ts'
import { stillAttached } from '../../kit/volumes.ts'
import { type Attachment, PluginError } from '../../sdk/index.ts'
import type { Call } from '../account.ts'
import { hardwareOf } from '../catalog/types.ts'
import { named, waitFor } from '../consistency.ts'
import { canRun, readInstance } from '../machines/instances.ts'
import { attachmentOf, readDisk } from './disks.ts'

const LETTERS = 'abcdefghijklmnopqrstuvwxyz'.split('')

/** An attachment must have a name, which a Nitro guest never sees. EC2 takes those up to xvddx. */
const DEVICE_NAMES = ['a', 'b', 'c', 'd']
  .flatMap((first) => LETTERS.map((second) => `/dev/xvd${first}${second}`))
  .filter((name) => name <= '/dev/xvddx')

export async function attach(call: Call, volume: string, machine: string): Promise<Attachment> {
  const disk = await named(call, `volume ${volume}`, () => readDisk(call, volume))
  if (!holds(machine, disk)) await startAttaching(call, disk, machine)
  await waitFor(call, `${volume} to be attached to ${machine}`, async () => {
    const seen = await readDisk(call, volume)
    return holds(machine, seen) && attachmentOf(seen)?.State === 'attached'
  })
  // The disk's NVMe serial number is its id.
  return { device: `/dev/disk/by-id/nvme-Amazon_Elastic_Block_Store_${volume.replace('-', '')}` }
}

/** It is never forced: that would lose what the machine has not written yet. */
export async function detach(call: Call, VolumeId: string, InstanceId: string): Promise<void> {
  await waitFor(call, `${InstanceId} to let go of ${VolumeId}`, async () => {
    const attachment = attachmentOf(await readDisk(call, VolumeId))
    if (attachment?.InstanceId !== InstanceId) return true
    if (attachment.State === 'attached') {
      await tolerate(/NotFound$|^IncorrectState$/, call.ec2.send('DetachVolume', { VolumeId, InstanceId }))
    }
    return false
  })
}

/** Throws if the disk is another machine's, or is on its way off this one. */
function holds(machine: string, disk: Disk | undefined): boolean {
  const attachment = attachmentOf(disk)
  if (!attachment) return false
  const { InstanceId, State } = attachment
  if (InstanceId === machine && (State === 'attaching' || State === 'attached')) return true
  throw stillAttached(disk?.VolumeId ?? '', InstanceId ?? '')
}

async function startAttaching(call: Call, { VolumeId, AvailabilityZone }: Disk, InstanceId: string): Promise<void> {
  const instance = await named(call, `machine ${InstanceId}`, () => readInstance(call, InstanceId))
  if (!canRun(instance)) throw new PluginError('invalid', `The machine ${InstanceId} has been terminated.`)
  const zone = instance.Placement?.AvailabilityZone
  if (zone !== AvailabilityZone) {
    throw new PluginError(
      'invalid',
      `The volume ${VolumeId} is in ${AvailabilityZone}, but ${InstanceId} is in ${zone}.`,
    )
  }
  await hardwareOf(call, instance.InstanceType ?? '')
  try {
    await call.ec2.send('AttachVolume', { VolumeId, InstanceId, Device: freeName(instance) })
  } catch (error) {
    // A name that has just been taken has no code of its own.
    const isNameTaken = hasCode(error, /^InvalidParameterValue$/) && error.message.includes('already in use')
    throw isNameTaken ? new PluginError('transient', error.message) : error
  }
}

/** By chance, so that attachments made at once seldom meet, and a name that was just given up is seldom reused. */
function freeName({ InstanceId, BlockDeviceMappings = [] }: Instance): string | undefined {
  const free = DEVICE_NAMES.filter((name) => !BlockDeviceMappings.some(({ DeviceName }) => DeviceName === name))
  if (free.length === 0) throw new PluginError('capacity', `The machine ${InstanceId} takes no more volumes.`)
  return free[randomInt(free.length)]
}
