// Reads virtual machines, and templates.
import { isIPv4 } from 'node:net'
import { z } from 'zod'
import { type Owner, PluginError } from '../../sdk/index.ts'
import type { Call } from '../call.ts'
import { confirmSight } from '../folders.ts'
import { uuidPrefixOf } from '../ownership.ts'
import { invoke } from '../soap/client.ts'
import { read, readAll, readLinked, type Seen } from '../soap/properties.ts'
import { arrayOf, Flag, many, Reference, Text } from '../soap/shapes.ts'
import { runTask } from '../soap/tasks.ts'
import { type Fields, type Ref, typed } from '../soap/xml.ts'
import { Device } from './devices.ts'

export type Vm = {
  ref: Ref
  /** Its instance UUID, which stays when it is renamed, moved or registered anew. */
  id: string
  name: string
  biosUuid: string
  isTemplate: boolean
  hardwareVersion: number
  isOn: boolean
  hasSnapshots: boolean
  /** Its extraConfig. */
  options: Map<string, string>
  devices: Device[]
  /** The IPv4 addresses of its network cards, while VMware Tools run. */
  addresses: string[]
}

const type = 'VirtualMachine'

// One that is half made, or whose files are out of reach, has no `config`.
const Identity = z.object({ 'config.instanceUuid': Text.optional() })
const Properties = Identity.extend({
  name: Text,
  'config.uuid': Text.default(''),
  'config.template': Flag.default(false),
  'config.version': Text.default(''),
  'config.extraConfig': arrayOf('OptionValue', z.object({ key: z.string(), value: Text.default('') })),
  'config.hardware.device': arrayOf('VirtualDevice', Device),
  'runtime.powerState': Text,
  'guest.net': arrayOf('GuestNicInfo', z.object({ deviceConfigId: z.string(), ipAddress: many(z.string()) })),
  snapshot: z.object({ rootSnapshotList: z.unknown().optional() }).optional(),
})

function vmOf(seen: Seen<typeof Properties>): Vm {
  const { ref, name, 'config.instanceUuid': id } = seen
  if (!id) throw new PluginError('transient', `vCenter cannot read the configuration of ${name} now.`)
  // The guest's own interfaces, such as a bridge for pods, stand for no device.
  const cards = seen['guest.net'].filter(({ deviceConfigId }) => deviceConfigId !== '-1')
  return {
    ref,
    id,
    name,
    biosUuid: seen['config.uuid'],
    isTemplate: seen['config.template'],
    hardwareVersion: Number(seen['config.version'].replace('vmx-', '')),
    isOn: seen['runtime.powerState'] === 'poweredOn',
    hasSnapshots: seen.snapshot?.rootSnapshotList !== undefined,
    options: new Map(seen['config.extraConfig'].map(({ key, value }) => [key, value])),
    devices: seen['config.hardware.device'],
    addresses: cards.flatMap(({ ipAddress }) => ipAddress).filter((address) => isIPv4(address)),
  }
}

export async function readVm(call: Call, ref: Ref): Promise<Vm | undefined> {
  const seen = await read(call, ref, Properties)
  return seen && vmOf(seen)
}

export async function findVm(call: Call, uuid: string): Promise<Vm | undefined> {
  if (!z.guid().safeParse(uuid).success) return undefined
  const search = { _this: 'searchIndex', uuid, vmSearch: true, instanceUuid: true } as const
  const ref = await invoke(call, 'FindByUuid', search, Reference.optional())
  if (!ref) await confirmSight(call)
  return ref && readVm(call, ref)
}

/** Those in the datacenter that may be an owner's. Of the others, only the UUID is read. */
export async function vmsLike(call: Call, owner: Owner): Promise<Vm[]> {
  const { top } = await call.place()
  const all = await readLinked(call, { type, shape: Identity }, { from: top, path: 'childEntity', deep: true })
  const prefix = uuidPrefixOf(owner)
  const likely = all.filter((vm) => vm['config.instanceUuid']?.startsWith(prefix)).map(({ ref }) => ref)
  if (likely.length === 0) await confirmSight(call)
  return (await readAll(call, { type, shape: Properties }, likely)).map(vmOf)
}

export function extraConfigOf(options: Record<string, string>): Fields[] {
  return Object.entries(options).map(([key, text]) => ({ key, value: typed('xsd:string', { '#text': text }) }))
}

export async function reconfigure(call: Call, { ref }: Vm, spec: Fields): Promise<void> {
  await runTask(call, 'ReconfigVM_Task', { _this: ref, spec })
}
