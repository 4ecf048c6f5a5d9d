import { contains } from '../../kit/ranges.ts'
import { tolerate } from '../../kit/refusals.ts'
import { type Machine, type MachineSpec, PluginError, type ResourceKey } from '../../sdk/index.ts'
import type { Call, Driver } from '../call.ts'
import { regionOf, zoneOf } from '../catalog.ts'
import { keyOfMachine, refuseToReplace, uuidOf } from '../ownership.ts'
import { waitFor } from '../soap/client.ts'
import { outwait, runTask } from '../soap/tasks.ts'
import { clone, NOTES } from './clone.ts'
import { dismantle } from './dismantle.ts'
import { extraConfigOf, findVm, readVm, reconfigure, type Vm, vmsLike } from './vms.ts'

export const machines: Driver<MachineSpec, Machine> = {
  async ensure(call, key, spec) {
    const found = (await vmUnder(call, key)) ?? (await make(call, key, spec))
    if (found.options.get(NOTES.type) !== spec.type) {
      throw new PluginError('invalid', "A machine's type cannot change. Make a new one.")
    }
    const vm = found.isOn && addressOf(call, found) ? found : await bringUp(call, found)
    const machine = describe(call, vm)
    if (vm.options.get(NOTES.address) !== machine.privateAddress) {
      const extraConfig = extraConfigOf({ [NOTES.address]: machine.privateAddress })
      await tolerate(/^ConcurrentAccess$/, reconfigure(call, vm, { extraConfig }))
    }
    return machine
  },

  async find(call, key) {
    const vm = await (key.cloudId === undefined ? vmUnder(call, key) : findVm(call, key.cloudId))
    return vm && describe(call, vm)
  },

  async list(call, owner) {
    const owned = (await vmsLike(call, owner)).filter(
      (vm) => vm.id === uuidOf({ id: keyOfMachine(vm)?.id ?? '', owner }),
    )
    return owned.map((vm) => describe(call, vm))
  },

  async remove(call, key) {
    const vm = (await vmUnder(call, key)) ?? (await outwait(call, 'clone').then(() => vmUnder(call, key)))
    // A plain `NotFound` is about some part of it, so the machine may still be there.
    if (vm) await tolerate(/^ManagedObjectNotFound$/, dismantle(call, vm))
  },
}

async function vmUnder(call: Call, key: ResourceKey): Promise<Vm | undefined> {
  const id = uuidOf(key)
  const vm = (key.cloudId ?? id) === id ? await findVm(call, id) : undefined
  return vm && keyOfMachine(vm) && vm
}

async function make(call: Call, key: ResourceKey, spec: MachineSpec): Promise<Vm> {
  refuseToReplace(key)
  await clone(call, key, spec)
  const vm = await vmUnder(call, key)
  if (!vm) throw new PluginError('transient', `vCenter shows no clone for ${spec.name} that has Slipway's marks.`)
  return vm
}

async function bringUp(call: Call, { ref, name, isOn }: Vm): Promise<Vm> {
  if (!isOn) await tolerate(/^InvalidPowerState$/, runTask(call, 'PowerOnVM_Task', { _this: ref }))
  const awaited = `${name} to report an address in ${call.settings.cidr}, which takes DHCP and open-vm-tools,`
  return waitFor(call, awaited, async () => {
    const vm = await readVm(call, ref)
    if (!vm?.isOn) throw new PluginError('transient', `${name} was stopped while it started.`)
    return reportedBy(call, vm).length > 0 && vm
  })
}

const reportedBy = ({ settings }: Call, { addresses }: Vm): string[] =>
  addresses.filter((address) => contains(settings.cidr, address))

/** It keeps the one that it is known by, when it takes on more. */
function addressOf(call: Call, vm: Vm): string | undefined {
  const [noted, reported] = [vm.options.get(NOTES.address), reportedBy(call, vm)]
  return reported.find((address) => address === noted) ?? reported[0] ?? noted
}

function describe(call: Call, vm: Vm): Machine {
  return {
    key: keyOfMachine(vm)?.id ?? '',
    id: vm.id,
    providerId: `vsphere://${vm.biosUuid}`,
    status: vm.isOn ? 'running' : 'stopped',
    type: vm.options.get(NOTES.type) ?? '',
    zone: zoneOf(call.settings),
    region: regionOf(call.settings),
    privateAddress: addressOf(call, vm) ?? '',
  }
}
