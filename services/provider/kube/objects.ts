import { isDeepStrictEqual } from 'node:util'
import type { V1ObjectMeta } from '@kubernetes/client-node'
import { formatFault, hasFormat } from '../../../plugins/sdk/release.ts'

/** An object as JSON carries it. The client's types say `Date` where the wire has a string. */
export type Wire<T> = T extends Date ? string : T extends object ? { [K in keyof T]: Wire<T[K]> } : T

export type WireObject = { metadata?: Wire<V1ObjectMeta> }

export type ApiType = { apiVersion: string; kind: string; plural: string }

export type Ref = { name: string; namespace?: string | undefined }

/** What is kept of every object. */
export type KubeObject = Ref & {
  api: ApiType
  uid: string
  resourceVersion: string
  finalizers: readonly string[]
  /** Its `deletionTimestamp`. */
  deletedAt: number | undefined
  /** It says which format it is in. */
  isMarked: boolean
  /** Set when a later release has written it: why it is left alone. */
  tooNew: string | undefined
}

/** A kind of object, with the function that cuts one down to the fields that are read. */
export type Kind<T extends KubeObject> = ApiType & { trim(wire: WireObject): T }

export function defineKind<W extends WireObject, Fields>(
  api: ApiType,
  fieldsOf: (wire: W) => Fields,
): Kind<KubeObject & Fields> {
  return {
    ...api,
    trim(wire: W) {
      const { name = '', namespace, uid = '', resourceVersion = '', finalizers = [], annotations } = wire.metadata ?? {}
      const deletion = wire.metadata?.deletionTimestamp
      const deletedAt = deletion ? Date.parse(deletion) : undefined
      const [isMarked, tooNew] = [hasFormat(annotations), formatFault(annotations)]
      return { api, name, namespace, uid, resourceVersion, finalizers, deletedAt, isMarked, tooNew, ...fieldsOf(wire) }
    },
  }
}

export function keyOf({ namespace, name }: Ref): string {
  return namespace ? `${namespace}/${name}` : name
}

export function pathOf({ apiVersion, plural }: ApiType, { namespace, name }: Partial<Ref> = {}): string {
  const group = apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`
  const scope = namespace ? `/namespaces/${encodeURIComponent(namespace)}` : ''
  return `${group}${scope}/${plural}${name ? `/${encodeURIComponent(name)}` : ''}`
}

export function finalizersWith(object: KubeObject, finalizer: string): string[] {
  return [...finalizersWithout(object, finalizer), finalizer]
}

export function finalizersWithout(object: KubeObject, finalizer: string): string[] {
  return object.finalizers.filter((other) => other !== finalizer)
}

/** Most updates, such as heartbeats, are to fields that are not kept. */
export function isNews<T extends KubeObject>(change: { before: T | undefined; after: T | undefined }): boolean {
  const { before, after } = change
  return !before || !after || !isDeepStrictEqual({ ...before, resourceVersion: after.resourceVersion }, after)
}
