import { z } from 'zod'
import {
  type Digests,
  loginsFor,
  resolveTag,
  tagsIn,
  unresolved,
  withDigests,
} from '../../../plugins/kit/kubernetes/containers/index.ts'
import { type AnyObject, referenceTo } from '../../../plugins/kit/kubernetes/index.ts'
import { keyOf } from '../../provider/kube/objects.ts'
import { messageOf } from '../../provider/runtime/errors.ts'
import type { Context } from '../context.ts'
import { type Annotatable, LOCK_ANNOTATION, noteOn } from '../resource.ts'

const Lock = z.record(
  z.string(),
  z
    .string()
    .regex(/^sha256:[\da-f]{64}$/)
    .nullable(),
)

/** In place of a resource's lock, it has every tag resolved anew. */
const REFRESH = 'refresh'

/** Whoever may write the resource may write its lock too. */
function digestsIn(lock = ''): Digests {
  try {
    return Lock.parse(JSON.parse(lock))
  } catch {
    return {}
  }
}

/** What each image tag means for one resource, during one reconcile. */
export class ImageLock {
  readonly #subject: Annotatable
  readonly #context: Context
  readonly #digests: Digests
  readonly #isRefresh: boolean

  constructor(subject: Annotatable, context: Context) {
    const lock = noteOn(subject.resource, LOCK_ANNOTATION)
    this.#subject = subject
    this.#context = context
    this.#digests = digestsIn(lock)
    this.#isRefresh = lock === REFRESH
  }

  /** A tag is resolved once for a resource. One that runs already, unpinned, is left so rather than rolled. */
  async pin(object: AnyObject): Promise<AnyObject> {
    const { objects, log, signal } = this.#context
    const tags = tagsIn(object).filter((tag) => !Object.hasOwn(this.#digests, tag))
    if (tags.length === 0) return withDigests(object, this.#digests)
    const running = this.#isRefresh ? [] : tagsIn(await objects.find(referenceTo(object)))
    const access = { mirrors: {}, logins: await loginsFor(object, objects), signal }
    for (const tag of tags) {
      const resolving = running.includes(tag)
        ? Promise.reject(new Error('it runs by its tag already'))
        : resolveTag(tag, access)
      this.#digests[tag] = await resolving.catch((error: unknown) => {
        signal.throwIfAborted()
        log.warn({ resource: keyOf(this.#subject.resource) }, unresolved(tag, messageOf(error)))
        return null
      })
    }
    await this.#subject.annotate(LOCK_ANNOTATION, JSON.stringify(this.#digests))
    return withDigests(object, this.#digests)
  }
}
