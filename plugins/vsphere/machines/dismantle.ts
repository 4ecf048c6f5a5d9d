import { setTimeout as sleep } from 'node:timers/promises'
import { tolerate } from '../../kit/refusals.ts'
import { PluginError } from '../../sdk/index.ts'
import type { Call } from '../call.ts'
import { invoke } from '../soap/client.ts'
import { Nothing } from '../soap/shapes.ts'
import { runTask } from '../soap/tasks.ts'
import type { Ref } from '../soap/xml.ts'
import { NOTES } from './clone.ts'
import { type Device, isDisk, removal } from './devices.ts'
import { readVm, reconfigure, type Vm } from './vms.ts'

const SHUTDOWN_MS = 60_000

/** Volumes, and whatever else somebody has attached. */
function addedDisks({ devices, options }: Vm): Device[] {
  const own = options.get(NOTES.ownDisks)?.split(',') ?? []
  return devices.filter((device) => isDisk(device) && (device.vDiskId || !own.includes(String(device.key))))
}

/** Under a snapshot, what is written to a disk goes to a file of the machine's, and would not leave with the disk. */
export function refuseUnderSnapshot({ name, hasSnapshots }: Vm): void {
  if (hasSnapshots) throw new PluginError('transient', `No disk leaves ${name} until its snapshots have been deleted.`)
}

/** vCenter destroys a machine's disks along with it, so it is destroyed only once it is seen to have none but its own. */
export async function dismantle(call: Call, vm: Vm): Promise<void> {
  const holdsData = addedDisks(vm).length > 0
  if (holdsData) refuseUnderSnapshot(vm)
  if (vm.isOn && holdsData) await shutDown(call, vm)
  if (vm.isOn) await tolerate(/^InvalidPowerState$/, runTask(call, 'PowerOffVM_Task', { _this: vm.ref }))
  if (holdsData) await unplug(call, vm.ref)

  const now = await readVm(call, vm.ref)
  if (now && addedDisks(now).length > 0) throw new PluginError('transient', `${vm.name} has been given another disk.`)
  await runTask(call, 'Destroy_Task', { _this: vm.ref })
}

async function unplug(call: Call, ref: Ref): Promise<void> {
  // A backup may have taken a snapshot while the guest shut down.
  const vm = await readVm(call, ref)
  if (!vm || addedDisks(vm).length === 0) return
  refuseUnderSnapshot(vm)
  await reconfigure(call, vm, { deviceChange: addedDisks(vm).map(removal) })
}

/** Gives the guest a while to write out what it holds for its volumes. */
async function shutDown(call: Call, { ref }: Vm): Promise<void> {
  const request = invoke(call, 'ShutdownGuest', { _this: ref }, Nothing).then(() => true)
  if (!(await tolerate(/^(ToolsUnavailable|InvalidPowerState)$/, request))) return
  const deadline = Date.now() + SHUTDOWN_MS
  while ((await readVm(call, ref))?.isOn && Date.now() < deadline) {
    await sleep(call.pollMs, undefined, { signal: call.signal })
  }
}
