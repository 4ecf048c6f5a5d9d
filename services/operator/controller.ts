import { isDeepStrictEqual } from 'node:util'
import type { Served } from '../../plugins/kit/kubernetes/index.ts'
import { FORMAT_MARKS } from '../../plugins/sdk/release.ts'
import { ApiError } from '../provider/kube/client.ts'
import { Informer } from '../provider/kube/informer.ts'
import { keyOf } from '../provider/kube/objects.ts'
import { selects } from '../provider/model/selectors.ts'
import { type Outcome, SETTLED, WorkQueue } from '../provider/runtime/work-queue.ts'
import type { Context, Handler } from './context.ts'
import type { Watch } from './project/watches.ts'
import { FINALIZER, type Resource, resourceKind } from './resource.ts'

export type Assignment = {
  watch: Watch
  served: Served
  /** None means all. */
  namespaces: string[]
  handlerFor: (context: Context) => Handler
}

/** The operator's own writes, to the status, the finalizers and its marks, are no news. */
function isNews(before: Resource | undefined, after: Resource | undefined): boolean {
  const asked = ({ revision, tooNew, object: { metadata } }: Resource): unknown => [
    revision,
    tooNew,
    metadata.labels,
    { ...metadata.annotations, ...FORMAT_MARKS },
  ]
  return !before || !after || !isDeepStrictEqual(asked(before), asked(after))
}

/** One that has left the selector is still uninstalled, or its cloud resources would stay for ever. */
function isServed(watch: Watch, { object, deletedAt, finalizers }: Resource): boolean {
  const isLeftToUs = 'blueprint' in watch && deletedAt !== undefined && finalizers.includes(FINALIZER)
  return isLeftToUs || selects(watch.selector, object.metadata.labels ?? {})
}

/** An operator whose rights are of someone's own making may not be allowed to. */
function marked(resource: Resource, { kube }: Pick<Context, 'kube'>): Promise<Resource> {
  return kube.patch(resource, { metadata: { annotations: FORMAT_MARKS } }).then(
    (patched) => ({ ...patched, isMarked: true }),
    (error: unknown) => (error instanceof ApiError && error.status === 403 ? resource : Promise.reject(error)),
  )
}

/** Hands each resource of one kind to its handler, whenever it changes, until aborted. */
export async function runController(
  { watch, served, namespaces, handlerFor }: Assignment,
  surroundings: Omit<Context, 'kind' | 'wake'>,
): Promise<void> {
  const { clock, signal } = surroundings
  const log = surroundings.log.child({ kind: watch.kind })
  const kind = resourceKind(served)
  const scopes = served.namespaced && namespaces.length > 0 ? namespaces : [undefined]
  const informers = scopes.map((namespace) => new Informer(kind, { namespace }))
  const handler = handlerFor({ ...surroundings, log, kind, wake: (key) => queue.add(key) })
  async function serve(resource: Resource): Promise<Outcome> {
    if (resource.tooNew) {
      log.error({ resource: keyOf(resource) }, `It ${resource.tooNew}`)
      return SETTLED
    }
    const isToMark = !resource.isMarked && !resource.deletedAt && ('blueprint' in watch || watch.manageStatus)
    return handler.reconcile(isToMark ? await marked(resource, surroundings) : resource)
  }
  const queue: WorkQueue = new WorkQueue({
    concurrency: handler.concurrency,
    clock,
    log,
    async reconcile(key) {
      const resource = informers.map((informer) => informer.get(key)).find(Boolean)
      if (resource && isServed(watch, resource)) return serve(resource)
      await handler.forget(key)
      return SETTLED
    },
  })
  for (const informer of informers)
    informer.subscribe((resource, { before, after }) => isNews(before, after) && queue.add(keyOf(resource)))
  void Promise.all(informers.map(({ synced }) => synced)).then(() => {
    if (!signal.aborted) log.info(`Watching ${served.plural} in ${scopes[0] ? scopes.join(', ') : 'all namespaces'}`)
  })
  await Promise.all([queue.run(signal), ...informers.map((informer) => informer.run({ ...surroundings, log }, signal))])
}
