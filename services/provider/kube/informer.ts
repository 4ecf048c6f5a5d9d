import type { Logger } from 'pino'
import { type Backoff, type Clock, delayAfter, SECOND, sleep } from '../runtime/clock.ts'
import { messageOf } from '../runtime/errors.ts'
import { Store } from '../runtime/store.ts'
import { ApiError, type KubeClient, type Selection } from './client.ts'
import { type Kind, type KubeObject, keyOf } from './objects.ts'

export type InformerOptions = { kube: Pick<KubeClient, 'list' | 'watch'>; clock: Clock; log: Logger }

const RECONNECT: Backoff = { firstMs: 100, longestMs: 5 * SECOND }
/** A watch that breaks or expires is routine, and an outage is told once. */
const FAILURES_WORTH_A_WARNING = 5

/** A store of trimmed objects by `namespace/name`, kept current by a list and then a watch. */
export class Informer<T extends KubeObject> extends Store<T> {
  /** Resolves after the first list. An optional one also does when it is forbidden, not installed, or stopped. */
  readonly synced: Promise<void>
  readonly #kind: Kind<T>
  readonly #only: Selection
  readonly #isOptional: boolean
  #markSynced = (): void => {}
  /** Where the next watch starts. Undefined when it takes a list to know. */
  #version: string | undefined
  #failures = 0

  constructor(kind: Kind<T>, { optional = false, ...only }: Selection & { optional?: boolean } = {}) {
    super(keyOf)
    this.#kind = kind
    this.#only = only
    this.#isOptional = optional
    this.synced = new Promise((resolve) => {
      this.#markSynced = resolve
    })
  }

  /** A list after a broken watch can show a new object under the name of an old one. Listeners hear of both. */
  override put(item: T): void {
    const key = keyOf(item)
    if (this.get(key)?.uid !== item.uid) this.delete(key)
    super.put(item)
  }

  async run({ kube, clock, log }: InformerOptions, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        await this.#follow(kube, this.#version ?? (await this.#list(kube)))
        this.#failures = 0
      } catch (error) {
        if (signal.aborted) break
        this.#failures += 1
        // A broken connection can resume. A refusal may mean that the server no longer has that version.
        if (error instanceof ApiError) this.#version = undefined
        if (error instanceof ApiError && [403, 404].includes(error.status) && this.#isOptional) this.#markSynced()
        log[this.#failures === FAILURES_WORTH_A_WARNING ? 'warn' : 'debug'](
          `Watching ${this.#kind.plural} failed: ${messageOf(error)}`,
        )
      }
      await sleep(clock, delayAfter(this.#failures, RECONNECT), signal)
    }
    if (this.#isOptional) this.#markSynced()
  }

  async #list(kube: InformerOptions['kube']): Promise<string> {
    const { items, version } = await kube.list(this.#kind, this.#only)
    this.replace(items, (held, item) => held.resourceVersion !== item.resourceVersion)
    this.#version = version
    this.#markSynced()
    return version
  }

  async #follow(kube: InformerOptions['kube'], from: string): Promise<void> {
    for await (const event of kube.watch(this.#kind, from, this.#only)) {
      if (event.type === 'ERROR')
        throw new ApiError(event.object.code ?? 500, event.object.message ?? 'no reason given')
      if (event.type === 'DELETED') this.delete(keyOf(this.#kind.trim(event.object)))
      else if (event.type !== 'BOOKMARK') this.put(this.#kind.trim(event.object))
      this.#version = event.object.metadata?.resourceVersion
      this.#failures = 0
    }
  }
}
