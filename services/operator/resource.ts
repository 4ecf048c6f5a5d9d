import {
  type AnyObject,
  type Condition,
  contentDigestOf,
  groupOf,
  type OwnerReference,
  type Served,
} from '../../plugins/kit/kubernetes/index.ts'
import { defineKind, type Kind, type KubeObject, type WireObject } from '../provider/kube/objects.ts'

/** An object of a kind that the operator serves. */
export type Resource = KubeObject & {
  object: AnyObject
  /** Changes with what its user asks for, and not with its status. */
  revision: string
}

/** A resource during one reconcile. It stays current through the changes that are made this way. */
export interface Annotatable {
  readonly resource: Resource
  /** Null removes it. */
  annotate(key: string, value: string | null): Promise<void>
}

/** Holds a blueprint's resource until what Kubernetes would not collect with it has been removed. */
export const FINALIZER = 'slipway.io/uninstall'
/** What each image tag in a resource's objects meant when it was first applied. */
export const LOCK_ANNOTATION = 'slipway.io/lock'

export const noteOn = ({ object }: Resource, key: string): string | undefined => object.metadata.annotations?.[key]

export function wholeOf({ apiVersion, kind }: Served, wire: WireObject): AnyObject {
  const { managedFields: _, ...metadata } = wire.metadata ?? {}
  // The items of a list come without their kind.
  return { ...wire, apiVersion, kind, metadata } as AnyObject
}

export function resourceKind(served: Served): Kind<Resource> {
  return defineKind(served, (wire) => {
    const object = wholeOf(served, wire)
    const { uid, generation = contentDigestOf(object), deletionTimestamp = '' } = object.metadata
    return { object, revision: `${uid} ${generation} ${deletionTimestamp}` }
  })
}

export const qualifiedKind = ({ apiVersion, kind }: { apiVersion: string; kind: string }): string =>
  `${kind}.${groupOf(apiVersion)}`

export function ownerReferenceTo({ api: { apiVersion, kind }, name, uid }: Resource): OwnerReference {
  return { apiVersion, kind, name, uid }
}

/** Kubernetes collects an object only for an owner in its own namespace, or in none. */
export const canOwn = (owner: Resource, namespace: string | undefined): boolean =>
  owner.namespace === undefined || owner.namespace === namespace

/** Replaces conditions by their type. The time of one moves only when its status does. */
export function withConditions<Own extends Condition>(present: Condition[], updates: Own[], now: number): Condition[] {
  const conditions = new Map(present.map((condition) => [condition.type, condition]))
  for (const update of updates) {
    const before = conditions.get(update.type)
    const since = before?.status === update.status ? before.lastTransitionTime : undefined
    const lastTransitionTime = since ?? new Date(now).toISOString().replace(/\.\d+/, '')
    conditions.set(update.type, { ...update, lastTransitionTime })
  }
  return [...conditions.values()]
}
