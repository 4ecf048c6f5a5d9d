import { hash } from 'node:crypto'
import { type Owner, PluginError, type ResourceKey } from '../sdk/index.ts'

// A folder and a disk have no place for a mark but their name, so that holds the whole key.

export const namePrefixOf = ({ manager, deployment }: Owner): string => `slipway-${manager}-${deployment}-`

export const nameOf = ({ owner, id }: ResourceKey): string => namePrefixOf(owner) + id

/** Empty for what Slipway did not make. */
export const keyInName = (name: string): string => /^slipway-[a-z\d]+-[a-z\d]+-([a-z\d]+)$/.exec(name)?.[1] ?? ''

// A machine has its marks in extraConfig. Its instance UUID follows from them, so vCenter's index finds it under any name
// and in any folder, and a copy that somebody makes, marks and all, is not taken for it.

const digestOf = (...parts: string[]): string => hash('sha256', parts.join('/'))

export const uuidPrefixOf = ({ manager, deployment }: Owner): string => digestOf(manager, deployment).slice(0, 8)

export function uuidOf({ owner, id }: ResourceKey): string {
  const rest = digestOf(owner.manager, owner.deployment, id)
  // Version 8 is for a layout of one's own.
  return [
    uuidPrefixOf(owner),
    rest.slice(0, 4),
    `8${rest.slice(4, 7)}`,
    `8${rest.slice(7, 10)}`,
    rest.slice(10, 22),
  ].join('-')
}

export function marksOf({ id, owner, subject }: ResourceKey): Record<string, string> {
  return {
    'slipway.manager': owner.manager,
    'slipway.deployment': owner.deployment,
    'slipway.key': id,
    ...(subject && { 'slipway.subject': subject }),
  }
}

/** The key that a machine was made under, if Slipway made it. */
export function keyOfMachine({ id, options }: { id: string; options: Map<string, string> }): ResourceKey | undefined {
  const mark = (name: string): string => options.get(`slipway.${name}`) ?? ''
  const key = { id: mark('key'), owner: { manager: mark('manager'), deployment: mark('deployment') } }
  return uuidOf(key) === id ? key : undefined
}

/** A new resource must never take the place of the one that a key is narrowed to. */
export function refuseToReplace({ cloudId }: ResourceKey): void {
  if (cloudId !== undefined) throw new PluginError('transient', `${cloudId} is gone, or has lost Slipway's marks.`)
}
