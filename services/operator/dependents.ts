import {
  type AnyObject,
  contentDigestOf,
  groupOf,
  OWNER_ANNOTATION,
  type Served,
  type TypeName,
} from '../../plugins/kit/kubernetes/index.ts'
import { Informer, type InformerOptions } from '../provider/kube/informer.ts'
import { defineKind, type KubeObject, keyOf, type WireObject } from '../provider/kube/objects.ts'
import { remember } from '../provider/runtime/collections.ts'
import type { Listener, Lookup } from '../provider/runtime/store.ts'
import { qualifiedKind, type Resource, wholeOf } from './resource.ts'

/** The Operator SDK's marks, for an object that cannot refer to its owner. */
export const PRIMARY = 'operator-sdk/primary-resource'
export const PRIMARY_TYPE = 'operator-sdk/primary-resource-type'

/** `key` is `namespace/name`. Only a blueprint's mark has a `uid`. */
type Owner = { type: string; key: string; uid?: string }

type Dependent = KubeObject & {
  owners: Owner[]
  digest: string
  /** Only of a blueprint's object, and without a Secret's or a ConfigMap's data. */
  object: AnyObject | undefined
}

type Watched = { informer: Informer<Dependent>; ownedBy: Lookup<Dependent> }

/** The value of a blueprint's objects' owner annotation. */
export const markOf = (owner: Resource): string => `${qualifiedKind(owner.api)}/${keyOf(owner)}/${owner.uid}`

function ownersOf({ metadata }: AnyObject, served: Map<string, Served>): Owner[] {
  const { ownerReferences = [], annotations = {}, namespace } = metadata
  const referred = ownerReferences.map((reference) => {
    const type = qualifiedKind(reference)
    return {
      type,
      key: keyOf({ name: reference.name, namespace: served.get(type)?.namespaced ? namespace : undefined }),
    }
  })
  const [, type = '', key = '', uid] = /^([^/]+)\/(.+)\/([^/]+)$/.exec(annotations[OWNER_ANNOTATION] ?? '') ?? []
  const primary = { type: annotations[PRIMARY_TYPE] ?? '', key: (annotations[PRIMARY] ?? '').replace(/^\//, '') }
  return [{ type, key, uid }, primary, ...referred].filter((owner) => served.has(owner.type))
}

/** Watches the kinds that resources own, each from the first time that it is asked for. */
export class Dependents {
  readonly #owners: Map<string, Served>
  readonly #options: InformerOptions & { namespaces: string[]; signal: AbortSignal }
  readonly #watched = new Map<string, Watched>()
  readonly #listeners = new Map<string, ((key: string, ...change: Parameters<Listener<Dependent>>) => void)[]>()

  constructor(owners: Served[], options: InformerOptions & { namespaces: string[]; signal: AbortSignal }) {
    this.#owners = new Map(owners.map((served) => [qualifiedKind(served), served]))
    this.#options = options
  }

  /** Tells of each change to an object that a resource of this kind owns, or did own, with that resource's key. */
  subscribe(owner: TypeName, listener: (key: string, ...change: Parameters<Listener<Dependent>>) => void): void {
    remember(this.#listeners, qualifiedKind(owner), () => []).push(listener)
  }

  /** Resolves once no later change can be missed, or the operator turns out to have no right to watch. */
  async watch(served: Served, namespace: string | undefined): Promise<Watched> {
    const { namespaces, signal } = this.#options
    const scope = namespaces.length > 0 && served.namespaced ? namespace : undefined
    const id = `${groupOf(served.apiVersion)} ${served.kind} ${scope}`
    const watched = remember(this.#watched, id, () => this.#start(served, scope))
    await watched.informer.synced
    signal.throwIfAborted()
    return watched
  }

  #start(served: Served, namespace: string | undefined): Watched {
    const kind = defineKind(served, (wire) => this.#fieldsOf(served, wire))
    const informer = new Informer(kind, { namespace, optional: true })
    informer.subscribe((item, change) => {
      for (const { type, key } of [...(change.before?.owners ?? []), ...(change.after?.owners ?? [])])
        for (const listener of this.#listeners.get(type) ?? []) listener(key, item, change)
    })
    void informer.run(this.#options, this.#options.signal)
    return { informer, ownedBy: informer.index(({ owners }) => owners[0]?.uid) }
  }

  #fieldsOf(served: Served, wire: WireObject): Omit<Dependent, keyof KubeObject> {
    const whole = wholeOf(served, wire)
    const owners = ownersOf(whole, this.#owners)
    const { apiVersion, kind, metadata, spec, status } = whole
    const object = owners[0]?.uid ? { apiVersion, kind, metadata, spec, status } : undefined
    return { owners, digest: owners.length > 0 ? contentDigestOf(whole) : '', object }
  }
}
