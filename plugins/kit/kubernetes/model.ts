import { hash } from 'node:crypto'
import type { Json, JsonObject } from '../../sdk/index.ts'
import { isMapping } from '../json.ts'

export type TypeName = { apiVersion: string; kind: string }
export type Reference = TypeName & { name: string; namespace?: string }
export type OwnerReference = TypeName & { name: string; uid: string; controller?: boolean }

export type Metadata = {
  name: string
  namespace?: string
  uid?: string
  generation?: number
  resourceVersion?: string
  deletionTimestamp?: string
  labels?: Record<string, string>
  annotations?: Record<string, string>
  ownerReferences?: OwnerReference[]
  finalizers?: string[]
}

/** An object of any kind, as JSON carries it. */
export type AnyObject = TypeName & { metadata: Metadata; spec?: JsonObject; status?: JsonObject }

export type Condition = { type: string; status: string; reason?: string; message?: string; lastTransitionTime?: string }

/** Says who made an object. Nobody else changes or removes it. */
export const OWNER_ANNOTATION = 'slipway.io/owner'
/** With the value `true`, an object that holds data may be removed like any other. */
export const DELETE_DATA_ANNOTATION = 'slipway.io/delete-data'
/** On a deployment whose Kubernetes objects an operator applies, and not the manager. */
export const OPERATED_LABEL = 'slipway-operator-applies'

const BOOKKEEPING =
  /^((pv|volume|deployment|endpoints|kubectl)\.kubernetes\.io\/|volume\.beta\.kubernetes\.io\/storage-provisioner|deprecated\.daemonset\.|slipway\.io\/(format|written-by)$)/

export const groupOf = (apiVersion: string): string => /^(.*)\//.exec(apiVersion)?.[1] ?? ''

export function referenceTo({ apiVersion, kind, metadata: { name, namespace } }: AnyObject): Reference {
  return { apiVersion, kind, name, ...(namespace && { namespace }) }
}

/** The same text for the same object, in whichever version of its API. */
export function nameOf({ apiVersion, kind, name, namespace }: Reference): string {
  return `${[kind, groupOf(apiVersion)].filter(Boolean).join('.')} ${namespace ? `${namespace}/` : ''}${name}`
}

export function conditionsOf({ status }: Pick<AnyObject, 'status'>): Condition[] {
  return Array.isArray(status?.conditions) ? (status.conditions as Condition[]) : []
}

export const digestOf = (value: unknown): string => hash('sha256', JSON.stringify(value), 'base64url')

/** Changes when someone edits the object, and not when Kubernetes reports on it or keeps its books. */
export function contentDigestOf(object: AnyObject): string {
  const { apiVersion: _, kind, metadata, status: __, ...body } = object
  const { uid, labels, annotations = {}, ownerReferences, deletionTimestamp } = metadata
  const notes = Object.entries(annotations).filter(([key]) => !BOOKKEEPING.test(key))
  const content: Json = kind === 'PersistentVolumeClaim' ? { ...body.spec, volumeName: null } : body
  return digestOf([uid, labels, notes, ownerReferences, deletionTimestamp, sorted(content)])
}

function sorted(value: Json): Json {
  if (!isMapping(value)) return value
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
}
