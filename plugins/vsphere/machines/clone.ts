import { hasCode } from '../../kit/refusals.ts'
import { GIB } from '../../kit/volumes.ts'
import { type MachineSpec, type MachineType, PluginError, type ResourceKey } from '../../sdk/index.ts'
import type { Call } from '../call.ts'
import { checkZone, machineType } from '../catalog.ts'
import { readFolder } from '../folders.ts'
import { marksOf, uuidOf } from '../ownership.ts'
import { outwait, runTask } from '../soap/tasks.ts'
import type { Fields } from '../soap/xml.ts'
import { bytesOf, growth, isCard, isDisk, missingControllers, newCard, removal } from './devices.ts'
import { findTemplate } from './templates.ts'
import { extraConfigOf, type Vm } from './vms.ts'

/** In a machine's extraConfig, beside the marks of its owner. */
export const NOTES = {
  type: 'slipway.type',
  /** The device keys of the disks that it was made with. No other disk is destroyed with it. */
  ownDisks: 'slipway.disks',
  /** The last that it reported, for when it reports none. */
  address: 'slipway.address',
}

const LONGEST_NAME = 79

const base64 = (text: string): string => Buffer.from(text).toString('base64')

export function checkPlain({ spot, identity }: { spot?: boolean; identity?: string }): void {
  if (spot) throw new PluginError('invalid', 'vSphere has no spot machines.')
  if (identity) throw new PluginError('invalid', `vSphere cannot give a machine an identity, such as "${identity}".`)
}

/**
 * One task makes the whole machine, switched off, so none is ever without its marks. It takes no token, but a folder
 * holds each name once, and the name follows from the key.
 */
export async function clone(call: Call, key: ResourceKey, spec: MachineSpec): Promise<void> {
  checkPlain(spec)
  checkZone(call.settings, spec.zone)
  const type = machineType(call.settings, spec.type)
  const { datastore, pool, cardBacking } = await call.place()
  const template = await findTemplate(call, spec.image)
  const folder = await readFolder(call, spec.network)
  if (!folder) throw new PluginError('invalid', `There is no network ${spec.network}.`)

  const config = {
    instanceUuid: uuidOf(key),
    ...hardwareOf(template, type, { rootBytes: call.settings.root_disk_gib * GIB, cardBacking }),
    extraConfig: extraConfigOf({ ...marksOf(key), ...optionsOf(template, key, spec) }),
  }
  try {
    await runTask(call, 'CloneVM_Task', {
      _this: template.ref,
      folder: folder.ref,
      name: `${spec.name}-${key.id}`.slice(-LONGEST_NAME),
      spec: { location: { datastore, pool }, template: false, config, powerOn: false },
    })
  } catch (error) {
    if (!hasCode(error, /^DuplicateName$/)) throw error
    await outwait(call, 'clone')
  }
}

function hardwareOf({ devices }: Vm, type: MachineType, wish: { rootBytes: number; cardBacking: Fields }): Fields {
  const [root] = devices.filter(isDisk)
  return {
    numCPUs: type.cpus,
    // The template's figure may not divide the type's.
    numCoresPerSocket: type.cpus,
    memoryMB: type.memoryMiB,
    deviceChange: [
      ...devices.filter(isCard).map(removal),
      newCard(wish.cardBacking),
      ...missingControllers(devices),
      root && bytesOf(root) < wish.rootBytes ? growth(root, wish.rootBytes) : undefined,
    ],
  }
}

function optionsOf({ devices }: Vm, key: ResourceKey, { name, type, userData }: MachineSpec): Record<string, string> {
  return {
    [NOTES.type]: type,
    [NOTES.ownDisks]: devices
      .filter(isDisk)
      .map((disk) => disk.key)
      .join(),
    // A template that was once Slipway's machine has one. An empty value removes it.
    [NOTES.address]: '',
    // Without this, a guest cannot tell its disks apart.
    'disk.EnableUUID': 'TRUE',
    'guestinfo.metadata': base64(JSON.stringify({ 'instance-id': key.id, 'local-hostname': name })),
    'guestinfo.metadata.encoding': 'base64',
    'guestinfo.userdata': base64(userData),
    'guestinfo.userdata.encoding': 'base64',
  }
}
