// The port group is the user's, and is never changed. What Slipway makes for a network is a folder for its machines.
import { tolerate } from '../kit/refusals.ts'
import { type Network, type NetworkSpec, PluginError, type ResourceKey } from '../sdk/index.ts'
import type { Call, Driver } from './call.ts'
import { zoneOf } from './catalog.ts'
import { type Folder, folders, readFolder } from './folders.ts'
import { keyInName, nameOf, namePrefixOf, refuseToReplace } from './ownership.ts'
import { Named } from './place.ts'
import type { Settings } from './settings.ts'
import { invoke } from './soap/client.ts'
import { GONE } from './soap/faults.ts'
import { readLinked } from './soap/properties.ts'
import { Nothing } from './soap/shapes.ts'
import { outwait, runTask } from './soap/tasks.ts'

export const networks: Driver<NetworkSpec, Network> = {
  async ensure(call, key, spec) {
    checkNetworkSpec(call.settings, spec)
    return describe(call, (await folderUnder(call, key)) ?? (await make(call, key)))
  },

  async find(call, key) {
    const folder = await (key.cloudId === undefined ? folderUnder(call, key) : readFolder(call, key.cloudId))
    return folder && describe(call, folder)
  },

  async list(call, owner) {
    const owned = (await folders(call)).filter(({ name }) => name === namePrefixOf(owner) + keyInName(name))
    return owned.map((folder) => describe(call, folder))
  },

  async remove(call, key) {
    const folder = await folderUnder(call, key)
    if (!folder) return
    await outwait(call, 'clone')
    // vCenter destroys all that is in a folder along with it, whoever put it there.
    const inside = await readLinked(
      call,
      { type: 'ManagedEntity', shape: Named },
      { from: folder.ref, path: 'childEntity' },
    )
    if (inside.length > 0) {
      const names = inside.map(({ name }) => name).join(', ')
      throw new PluginError('transient', `The folder ${folder.name} still holds ${names}.`)
    }
    await tolerate(GONE, runTask(call, 'Destroy_Task', { _this: folder.ref }))
  },
}

export function checkNetworkSpec({ cidr, port_group }: Settings, spec: NetworkSpec): void {
  if ((spec.cidr ?? cidr) === cidr && (spec.within ?? port_group) === port_group) return
  const remedy = 'For another, change the settings `port_group` and `cidr`.'
  throw new PluginError('invalid', `The network is the port group "${port_group}", with the range ${cidr}. ${remedy}`)
}

async function folderUnder(call: Call, key: ResourceKey): Promise<Folder | undefined> {
  const candidates = key.cloudId === undefined ? await folders(call) : [await readFolder(call, key.cloudId)]
  return candidates.find((folder) => folder?.name === nameOf(key))
}

async function make(call: Call, key: ResourceKey): Promise<Folder> {
  refuseToReplace(key)
  const { folder: parent } = await call.place()
  await tolerate(/^DuplicateName$/, invoke(call, 'CreateFolder', { _this: parent, name: nameOf(key) }, Nothing))
  const folder = await folderUnder(call, key)
  if (!folder) throw new PluginError('transient', `The folder ${nameOf(key)} does not show yet.`)
  return folder
}

function describe({ settings }: Call, { name, ref }: Folder): Network {
  return { key: keyInName(name), id: ref.id, cidr: settings.cidr, zones: [zoneOf(settings)] }
}
