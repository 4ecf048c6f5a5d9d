import { hash } from 'node:crypto'
import { type Owner, PluginError, type ResourceKey } from '../sdk/index.ts'
import type { Tracked } from './arm/collection.ts'
import { isSame } from './arm/ids.ts'

/** `copy` is the snapshot that carries a clone to another zone. `data` and `shared` belong to no one key. */
type Kind = 'network' | 'machine' | 'volume' | 'snapshot' | 'load_balancer' | 'address' | 'copy' | 'data' | 'shared'

export type Tags = Record<string, string>

/** Every name and tag that Slipway gives starts with this. A tag's name cannot hold a slash. */
export const PREFIX = 'slipway-'

export const DEPLOYMENT_TAG = `${PREFIX}deployment`
export const KIND_TAG = `${PREFIX}kind`
const MANAGER_TAG = `${PREFIX}manager`
const KEY_TAG = `${PREFIX}key`
const SUBJECT_TAG = `${PREFIX}subject`

/** A resource is named for its key, so a call that is repeated can make no twin. */
export function nameOf({ id }: ResourceKey): string {
  return `${PREFIX}${id}`
}

/** Stands for an owner in the name of something that takes no tags. */
export function markOf({ manager, deployment }: Owner): string {
  return hash('sha256', `${manager}/${deployment}`).slice(0, 16)
}

export function ownerTags({ manager, deployment }: Owner, kind: Kind): Tags {
  return { [MANAGER_TAG]: manager, [DEPLOYMENT_TAG]: deployment, [KIND_TAG]: kind }
}

export function tagsOf({ id, owner, subject }: ResourceKey, kind: Kind): Tags {
  return { ...ownerTags(owner, kind), [KEY_TAG]: id, ...(subject && { [SUBJECT_TAG]: subject }) }
}

export function foreignTags({ tags = {} }: Tracked): Tags {
  return Object.fromEntries(Object.entries(tags).filter(([name]) => !name.startsWith(PREFIX)))
}

export function keyIn(resource: Tracked | undefined): string {
  return resource?.tags?.[KEY_TAG] ?? ''
}

export function belongsTo(resource: Tracked | undefined, owner: Owner, kind: Kind): boolean {
  return Object.entries(ownerTags(owner, kind)).every(([name, value]) => resource?.tags?.[name] === value)
}

export function isMadeUnder(resource: Tracked | undefined, key: ResourceKey, kind: Kind): boolean {
  return keyIn(resource) === key.id && belongsTo(resource, key.owner, kind)
}

/** A name is no proof: nothing is changed, deleted or called gone that has the name and lacks the tags. */
export function checkOwn<Model extends Tracked>(
  resource: Model | undefined,
  key: ResourceKey,
  kind: Kind,
): Model | undefined {
  if (!resource || isMadeUnder(resource, key, kind)) return resource
  const tags = Object.entries(tagsOf(key, kind)).map((tag) => tag.join('='))
  throw new PluginError('denied', `${resource.id} is not tagged as Slipway's. If it is, tag it ${tags.join(' ')}.`)
}

/** Whether a key has been narrowed to some other resource than this one. */
export function excludes({ cloudId }: ResourceKey, id: string): boolean {
  return cloudId !== undefined && !isSame(cloudId, id)
}

/** Nothing new may take the place of a resource that was known by its id. */
export function checkNew({ cloudId }: ResourceKey): void {
  if (cloudId !== undefined) throw new PluginError('invalid', `Azure no longer has ${cloudId}.`)
}
