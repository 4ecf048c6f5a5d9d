import { type FailureKind, PluginError } from '../../sdk/index.ts'
import { FORMAT_MARKS } from '../../sdk/release.ts'
import {
  type AnyObject,
  DELETE_DATA_ANNOTATION,
  nameOf,
  OWNER_ANNOTATION,
  type Reference,
  referenceTo,
  type TypeName,
} from './model.ts'
import { refuseUnsafeChange } from './safety.ts'

/** One request to an API server. It throws only when there is no answer. */
type Exchange = (
  method: 'GET' | 'PATCH' | 'DELETE',
  path: string,
  content?: { type: string; body: object },
) => Promise<{ status: number; text: string }>

/** How an API server serves a kind. */
export type Served = TypeName & { plural: string; namespaced: boolean; verbs: string[] }

type Discovery = { resources: { name: string; kind: string; namespaced: boolean; verbs: string[] }[] }
type Bookkept = { resourceVersion: string; managedFields: { manager: string }[] }

const MERGE = 'application/merge-patch+json'
const MENDER = 'slipway-mend'
const FAILURES: Record<number, FailureKind> = { 400: 'invalid', 401: 'denied', 403: 'denied', 422: 'invalid' }
/** Deleting one of these deletes what people have stored. */
const HOLDING_DATA = ['PersistentVolumeClaim', 'PersistentVolume', 'Namespace', 'CustomResourceDefinition']

const rootOf = (apiVersion: string): string => `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`
const ownerOf = ({ metadata }: AnyObject): string | undefined => metadata.annotations?.[OWNER_ANNOTATION]

/** Objects of whatever kinds a cluster serves. Each is changed and removed only in the name of its owner. */
export class ObjectApi {
  readonly #exchange: Exchange
  readonly #served = new Map<string, Served[]>()

  constructor(exchange: Exchange) {
    this.#exchange = exchange
  }

  /** Undefined when the cluster has no such kind. That is asked again each time, since kinds get installed. */
  async discover(apiVersion: string, matches: (served: Served) => boolean): Promise<Served | undefined> {
    const known = this.#served.get(apiVersion)?.find(matches)
    if (known) return known
    const { resources = [] } = (await this.#read<Discovery>(rootOf(apiVersion))) ?? {}
    const served = resources
      .filter(({ name }) => !name.includes('/'))
      .map(({ name: plural, kind, namespaced, verbs }) => ({ apiVersion, kind, plural, namespaced, verbs }))
    this.#served.set(apiVersion, served)
    return served.find(matches)
  }

  async served({ apiVersion, kind }: TypeName): Promise<Served> {
    const served = await this.discover(apiVersion, (one) => one.kind === kind)
    if (!served) throw new PluginError('transient', `The cluster has no kind ${kind} in ${apiVersion}.`)
    return served
  }

  /** The object with a namespace if its kind takes one, and without if not. */
  async place(object: AnyObject, defaultNamespace: string): Promise<AnyObject> {
    const { namespace = defaultNamespace, ...metadata } = object.metadata
    return { ...object, metadata: (await this.served(object)).namespaced ? { ...metadata, namespace } : metadata }
  }

  async find(reference: Reference): Promise<AnyObject | undefined> {
    const path = await this.#pathOf(reference)
    return path === undefined ? undefined : this.#read(path)
  }

  async list(type: TypeName & { namespace?: string }, labelSelector = ''): Promise<AnyObject[]> {
    const path = await this.#pathOf(type)
    const query = new URLSearchParams({ labelSelector }).toString()
    const found = path === undefined ? undefined : await this.#read<{ items: AnyObject[] }>(`${path}?${query}`)
    return found?.items.map((item) => ({ ...item, apiVersion: type.apiVersion, kind: type.kind })) ?? []
  }

  /** Server-side apply: a field that it no longer has is dropped, and one that someone changed is taken back. */
  async apply(object: AnyObject, owner: string, { dryRun = false, adopt = false } = {}): Promise<AnyObject> {
    await this.served(object)
    const reference = referenceTo(object)
    const present = await this.find(reference)
    refuseUnsafeChange(present, object)
    const isOurs =
      !present ||
      ownerOf(present) === owner ||
      // One that was replaced by hand may have lost the annotation, and kept its reference.
      present.metadata.ownerReferences?.some(({ uid }) => owner.endsWith(`/${uid}`))
    if (!isOurs && !adopt) {
      throw new PluginError(
        'invalid',
        `${nameOf(reference)} exists, and is someone else's. Delete it, or hand it over with the annotation ${OWNER_ANNOTATION}=${owner}`,
      )
    }
    const annotations = { ...object.metadata.annotations, ...FORMAT_MARKS, [OWNER_ANNOTATION]: owner }
    const body = { ...object, metadata: { ...object.metadata, annotations } }
    const path = `${await this.#pathOf(reference)}?${dryRun ? 'dryRun=All&' : ''}fieldManager=`
    const send = (): ReturnType<Exchange> =>
      this.#exchange('PATCH', `${path}slipway&force=true`, { type: 'application/apply-patch+yaml', body })
    const reply = await send()
    const merged = reply.status === 422 && present ? await this.#merge(path + MENDER, body, dryRun) : undefined
    if (!merged) return answerOf(reply)
    return dryRun ? merged : answerOf(await send())
  }

  /**
   * An edit to a list item's key, such as a port's number, makes it another item, beside which ours may be invalid.
   * A merge replaces whole lists. Undefined when that is refused too.
   */
  async #merge(path: string, body: AnyObject, dryRun: boolean): Promise<AnyObject | undefined> {
    const reply = await this.#exchange('PATCH', path, { type: MERGE, body })
    if (reply.status >= 300) return undefined
    const merged = answerOf<AnyObject & { metadata: Bookkept }>(reply)
    if (dryRun) return merged
    // While the merge shared the fields, no later apply could drop them.
    const { resourceVersion, managedFields } = merged.metadata
    const metadata = { resourceVersion, managedFields: managedFields.filter(({ manager }) => manager !== MENDER) }
    return answerOf(await this.#exchange('PATCH', path, { type: MERGE, body: { metadata } }))
  }

  async removeFinalizer(object: AnyObject, finalizer: string): Promise<void> {
    const { resourceVersion, finalizers = [] } = object.metadata
    if (!finalizers.includes(finalizer)) return
    const body = { metadata: { resourceVersion, finalizers: finalizers.filter((other) => other !== finalizer) } }
    answerOf(await this.#exchange('PATCH', `${await this.#pathOf(referenceTo(object))}`, { type: MERGE, body }))
  }

  /** Removes the object if it is the owner's. One that holds data is `kept`, unless it is annotated to go. */
  async remove(reference: Reference, owner: string): Promise<'gone' | 'kept'> {
    const present = await this.find(reference)
    if (!present || ownerOf(present) !== owner) return 'gone'
    const mayGo = present.metadata.annotations?.[DELETE_DATA_ANNOTATION] === 'true'
    if (HOLDING_DATA.includes(present.kind) && !mayGo) return 'kept'
    await this.delete(present)
    return 'gone'
  }

  async delete(object: AnyObject): Promise<void> {
    refuseUnsafeChange(object)
    // A Job would leave its pods behind otherwise.
    const body = { propagationPolicy: 'Background', preconditions: { uid: object.metadata.uid } }
    const path = `${await this.#pathOf(referenceTo(object))}`
    const reply = await this.#exchange('DELETE', path, { type: 'application/json', body })
    if (reply.status !== 404) answerOf(reply)
  }

  async #pathOf({ apiVersion, kind, name, namespace }: TypeName & Partial<Reference>): Promise<string | undefined> {
    const served = await this.discover(apiVersion, (one) => one.kind === kind)
    const segments = served && [...(namespace ? ['namespaces', namespace] : []), served.plural, ...(name ? [name] : [])]
    return segments && `${rootOf(apiVersion)}/${segments.map(encodeURIComponent).join('/')}`
  }

  async #read<Answer>(path: string): Promise<Answer | undefined> {
    const reply = await this.#exchange('GET', path)
    return reply.status === 404 ? undefined : answerOf(reply)
  }
}

function answerOf<Answer>({ status, text }: Awaited<ReturnType<Exchange>>): Answer {
  if (status < 300) return JSON.parse(text)
  const reason = text.startsWith('{') ? JSON.parse(text).message : text.slice(0, 500)
  throw new PluginError(FAILURES[status] ?? 'transient', `Kubernetes answered ${status}: ${reason}`)
}
