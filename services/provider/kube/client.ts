import type { IncomingMessage } from 'node:http'
import { json, text } from 'node:stream/consumers'
import type { V1ListMeta, V1Status } from '@kubernetes/client-node'
import { FORMAT_MARKS } from '../../../plugins/sdk/release.ts'
import { SECOND } from '../runtime/clock.ts'
import { Outdated } from '../runtime/errors.ts'
import {
  type ApiType,
  finalizersWith,
  finalizersWithout,
  type Kind,
  type KubeObject,
  keyOf,
  pathOf,
  type Ref,
  type WireObject,
} from './objects.ts'
import type { Call, Transport } from './transport.ts'

export class ApiError extends Error {
  override readonly name = 'ApiError'
  readonly status: number

  constructor(status: number, message: string) {
    super(message)
    this.status = status
  }

  /** The object has gone, or is no longer as it was seen. */
  get isOutdated(): boolean {
    return this.status === 404 || this.status === 409
  }
}

/** A later release has written the object. */
export class TooNew extends Error {
  override readonly name = 'TooNew'
}

type WatchEvent =
  { type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; object: WireObject } | { type: 'ERROR'; object: V1Status }

export type Patch = { metadata?: object; spec?: object; status?: object; data?: object; endpoints?: object[] }

/** What narrows a list or a watch. */
export type Selection = { namespace?: string | undefined; fieldSelector?: string; labelSelector?: string }

type Page = { items: WireObject[]; metadata: Pick<V1ListMeta, 'resourceVersion'> & { continue?: string } }

const PAGE_SIZE = 500
const WATCH_SECONDS = 300

/**
 * The Kubernetes API, until `signal` aborts. A change to an object holds only if the object is still as the caller
 * saw it, and is `Outdated` otherwise: so a stale cache can delay a controller, but not mislead it.
 */
export class KubeClient {
  readonly #transport: Transport
  readonly #signal: AbortSignal

  constructor(transport: Transport, signal: AbortSignal) {
    this.#transport = transport
    this.#signal = signal
  }

  /** Undefined only when the server says that there is no such object. */
  async get<T extends KubeObject>(kind: Kind<T>, ref: Ref): Promise<T | undefined> {
    const wire = await this.#read<WireObject>({ method: 'GET', path: pathOf(kind, ref) }).catch(ifNotFound)
    return wire && kind.trim(wire)
  }

  /**
   * Before a deed outside Kubernetes that cannot be undone: `Outdated` unless the server has the object just as it was
   * `seen`, or lacks one that was not.
   */
  async confirm<T extends KubeObject>(kind: Kind<T>, ref: Ref, seen: T | undefined): Promise<void> {
    const latest = await this.get(kind, ref)
    if (latest?.resourceVersion !== seen?.resourceVersion)
      throw new Outdated(`${kind.kind} ${keyOf(ref)} has just changed`)
  }

  /** Trims page by page, so that the whole objects are never in memory together. */
  async list<T extends KubeObject>(kind: Kind<T>, selection: Selection = {}): Promise<{ items: T[]; version: string }> {
    const { namespace, ...only } = selection
    const items: T[] = []
    let next = ''
    for (;;) {
      const query = { ...only, limit: String(PAGE_SIZE), continue: next }
      const page = await this.#read<Page>({ method: 'GET', path: pathOf(kind, { namespace }), query })
      for (const wire of page.items) items.push(kind.trim(wire))
      if (!page.metadata.continue) return { items, version: page.metadata.resourceVersion ?? '' }
      next = page.metadata.continue
    }
  }

  /** Ends after some minutes, which is how a dead connection is told from a quiet one. */
  async *watch(api: ApiType, resourceVersion: string, selection: Selection = {}): AsyncIterable<WatchEvent> {
    const { namespace, ...only } = selection
    const timeoutSeconds = String(WATCH_SECONDS)
    const query = { ...only, watch: 'true', allowWatchBookmarks: 'true', resourceVersion, timeoutSeconds }
    const patienceMs = (WATCH_SECONDS + 15) * SECOND
    const response = await this.#send({ method: 'GET', path: pathOf(api, { namespace }), query, patienceMs })
    let rest = ''
    for await (const chunk of response.setEncoding('utf8')) {
      const lines = `${rest}${chunk}`.split('\n')
      rest = lines.pop() ?? ''
      for (const line of lines) yield JSON.parse(line) as WatchEvent
    }
  }

  async create<W extends WireObject>(api: ApiType, object: W): Promise<void> {
    const path = pathOf(api, { namespace: object.metadata?.namespace })
    await this.#change({ method: 'POST', path, body: { apiVersion: api.apiVersion, kind: api.kind, ...object } })
  }

  /** Applies a JSON merge patch, and returns the object with the metadata that a further change needs. */
  async patch<T extends KubeObject>(object: T, patch: Patch, part: '' | '/status' | '/approval' = ''): Promise<T> {
    const body = { ...patch, metadata: { ...patch.metadata, resourceVersion: object.resourceVersion } }
    const { metadata } = await this.#change({ method: 'PATCH', path: pathToChange(object) + part, body })
    return { ...object, resourceVersion: metadata?.resourceVersion, finalizers: metadata?.finalizers ?? [] }
  }

  /** For a change that holds whatever else has become of the object. */
  async patchAnyVersion(object: KubeObject, patch: Patch, part: '' | '/status' = ''): Promise<void> {
    const body = { ...patch, metadata: { ...patch.metadata, uid: object.uid } }
    await this.#change({ method: 'PATCH', path: pathToChange(object) + part, body })
  }

  /** With this an object becomes one that Slipway manages, so it is also marked with its format. */
  async addFinalizer<T extends KubeObject>(object: T, finalizer: string, part?: '/status'): Promise<T> {
    if (object.finalizers.includes(finalizer) && object.isMarked) return object
    const metadata = { finalizers: finalizersWith(object, finalizer), annotations: FORMAT_MARKS }
    return { ...(await this.patch(object, { metadata }, part)), isMarked: true }
  }

  async removeFinalizer<T extends KubeObject>(object: T, finalizer: string): Promise<T> {
    if (!object.finalizers.includes(finalizer)) return object
    return this.patch(object, { metadata: { finalizers: finalizersWithout(object, finalizer) } })
  }

  async delete(object: KubeObject): Promise<void> {
    const body = { preconditions: { resourceVersion: object.resourceVersion } }
    await this.#change({ method: 'DELETE', path: pathToChange(object), body })
  }

  /** For a deletion that someone else has decided on. */
  async deleteAnyVersion(object: KubeObject): Promise<void> {
    await this.#change({
      method: 'DELETE',
      path: pathToChange(object),
      body: { preconditions: { uid: object.uid } },
    })
  }

  /** A refusal is returned, since one pod's must not keep the others from going. A disruption budget's is a 429. */
  async evict(pod: KubeObject, options: { gracePeriodSeconds?: number } = {}): Promise<ApiError | undefined> {
    const { name, namespace, uid } = pod
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name, namespace } }
    const body = { ...eviction, deleteOptions: { ...options, preconditions: { uid } } }
    const path = `${pathOf(pod.api, pod)}/eviction`
    try {
      await this.#read({ method: 'POST', path, body })
      return undefined
    } catch (error) {
      if (error instanceof ApiError) return error
      throw error
    }
  }

  async #change(call: Call): Promise<WireObject> {
    try {
      return await this.#read<WireObject>(call)
    } catch (error) {
      if (error instanceof ApiError && error.isOutdated) throw new Outdated(error.message)
      throw error
    }
  }

  async #read<T>(call: Call): Promise<T> {
    return (await json(await this.#send(call))) as T
  }

  async #send(call: Call): Promise<IncomingMessage> {
    const response = await this.#transport.send(call, this.#signal)
    const status = response.statusCode ?? 0
    if (status >= 200 && status < 300) return response
    const body = await text(response)
    const isJson = response.headers['content-type']?.startsWith('application/json')
    const reason = isJson ? (JSON.parse(body) as V1Status).message : response.statusMessage
    throw new ApiError(status, `${call.method} ${call.path}: ${status} ${reason}`)
  }
}

export function refuseTooNew(object: KubeObject): void {
  if (object.tooNew) throw new TooNew(`${object.api.kind} ${keyOf(object)} ${object.tooNew}`)
}

function pathToChange(object: KubeObject): string {
  refuseTooNew(object)
  return pathOf(object.api, object)
}

function ifNotFound(error: unknown): undefined {
  if (error instanceof ApiError && error.status === 404) return undefined
  throw error
}
