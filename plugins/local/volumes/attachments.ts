import { mkdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { type Attachments, PluginError } from '../../sdk/index.ts'
import { MAX_VOLUMES } from '../catalog.ts'
import { begin, type Call, tool } from '../host/call.ts'
import { exists } from '../host/files.ts'
import { makeRuntimeFolder } from '../host/runtime.ts'
import { waitFor } from '../host/wait.ts'
import { daemonOf } from '../machines/daemon.ts'
import { blockDevice, DISKS_IN_MACHINE, disksFolder, restrictDevices } from '../machines/devices.ts'
import type { MachineRecord, Site, VolumeRecord } from '../site.ts'
import { createLoop, isMounted, loopOf } from './loop.ts'

// Attaching goes: record, loop device, device node, permission. Detaching undoes these in reverse, so wherever either
// is cut short, a machine can open only a loop device that is still bound to its own volume.

const RELEASE_WITHIN_MS = 5000

export function attachments(site: Site): Attachments {
  const lockingBoth = <T>(
    volume: string,
    machine: string,
    signal: AbortSignal,
    work: (call: Call) => Promise<T>,
  ): Promise<T> => site.machines.locked(machine, begin(signal), (call) => site.volumes.locked(volume, call, work))

  return {
    attach: async (volumeId, machineId, signal) =>
      lockingBoth(volumeId, machineId, signal, async (call) => {
        const [volume, machine] = [await site.volumes.require(volumeId), await site.machines.require(machineId)]
        if (volume.attachedTo !== machine.id) {
          await checkAttachable(site, volume, machine)
          await site.volumes.write({ ...volume, attachedTo: machine.id })
        }
        await addDisk(site, volume.id, machine.id, call)
        await updatePermissions(machine, call)
        return { device: join(DISKS_IN_MACHINE, volume.id) }
      }),

    detach: async (volumeId, machineId, signal) =>
      lockingBoth(volumeId, machineId, signal, async (call) => {
        const volume = await site.volumes.read(volumeId)
        if (volume?.attachedTo === machineId) await detach(site, volume, await site.machines.require(machineId), call)
      }),
  }
}

export function dataFile(site: Site, volume: string): string {
  return site.volumes.path(volume, 'data')
}

/** Fills the disks folder of a machine that is about to start. Needs the machine's lock. */
export async function restoreDisks(site: Site, machine: string, call: Call): Promise<void> {
  await rm(disksFolder(machine), { recursive: true, force: true })
  await mkdir(disksFolder(machine))
  for (const { id } of await volumesOn(site, machine)) {
    await site.volumes.locked(id, call, (call) => addDisk(site, id, machine, call))
  }
}

/** Needs the machine's lock. */
export async function detachAll(site: Site, machine: MachineRecord, call: Call): Promise<void> {
  for (const volume of await volumesOn(site, machine.id)) {
    await site.volumes.locked(volume.id, call, (call) => detach(site, volume, machine, call))
  }
}

async function checkAttachable(site: Site, volume: VolumeRecord, machine: MachineRecord): Promise<void> {
  if (volume.attachedTo) {
    throw new PluginError(
      'transient',
      `The volume ${volume.id} is attached to the machine ${volume.attachedTo}. Detach it first.`,
    )
  }
  if (volume.zone !== machine.zone) {
    throw new PluginError(
      'invalid',
      `The volume ${volume.id} is in ${volume.zone}, but ${machine.name} is in ${machine.zone}.`,
    )
  }
  if ((await volumesOn(site, machine.id)).length >= MAX_VOLUMES) {
    throw new PluginError('capacity', `The machine ${machine.name} has ${MAX_VOLUMES} volumes, and takes no more.`)
  }
}

async function addDisk(site: Site, volume: string, machine: string, call: Call): Promise<void> {
  const file = dataFile(site, volume)
  const loop = (await loopOf(file, call)) ?? (await createLoop(file, call))
  if (loop.leaving) throw new PluginError('transient', `The volume ${volume} is being detached, and is still open.`)
  const node = join(disksFolder(machine), volume)
  await makeRuntimeFolder(machine)
  await mkdir(disksFolder(machine), { recursive: true })
  if (await exists(node)) return
  const { major, minor } = await blockDevice(loop.path)
  await tool(call, ['mknod', '--mode=600', node, 'b', String(major), String(minor)])
}

async function detach(site: Site, volume: VolumeRecord, machine: MachineRecord, call: Call): Promise<void> {
  const file = dataFile(site, volume.id)
  const inUse = new PluginError(
    'transient',
    `The volume ${volume.id} is still in use on ${machine.name}. Unmount it there.`,
  )
  const loop = await loopOf(file, call)
  const isBound = loop && !loop.leaving
  if (isBound && !(await waitFor(async () => !(await isMounted(loop)), RELEASE_WITHIN_MS / 5, call.signal))) throw inUse

  await rm(join(disksFolder(machine.id), volume.id), { force: true })
  await updatePermissions(machine, call)
  if (isBound) await tool(call, ['losetup', '--detach', loop.path])
  // For as long as the device stays, whoever has it open can still write to the volume.
  if (!(await waitFor(async () => !(await loopOf(file, call)), RELEASE_WITHIN_MS, call.signal))) throw inUse
  await site.volumes.write({ ...volume, attachedTo: undefined })
}

async function updatePermissions(machine: MachineRecord, call: Call): Promise<void> {
  const running = await daemonOf(machine).running()
  if (running) await restrictDevices(machine.id, running.cgroup, call)
}

async function volumesOn(site: Site, machine: string): Promise<VolumeRecord[]> {
  return (await site.volumes.all()).filter(({ attachedTo }) => attachedTo === machine)
}
