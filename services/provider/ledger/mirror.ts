import type { Logger } from 'pino'
import type { Resource, ResourceKind } from '../../../plugins/sdk/index.ts'
import type { Adoption, ClusterLedger, LedgerUpdate, Order, ProvidedKind } from '../../client/cluster-ledger.ts'
import { type Backoff, type Clock, delayAfter, SECOND, sleep } from '../runtime/clock.ts'
import { messageOf, Outdated } from '../runtime/errors.ts'
import { aborted, scoped } from '../runtime/scope.ts'
import { Store } from '../runtime/store.ts'

type Options = { ledger: ClusterLedger; clock: Clock; log: Logger }

const RECONNECT: Backoff = { firstMs: 100, longestMs: 2 * SECOND }
const CALL_TIMEOUT_MS = 30 * SECOND
/** A connection that has died without a word looks like a quiet one, so a quiet one is replaced. */
const LONGEST_SILENCE_MS = 60 * SECOND

/** The key of the ledger's cluster, once it has one, and its manager's term. Undefined when aborted first. */
export function awaitCluster(
  options: Options,
  signal: AbortSignal,
): Promise<{ key: string; term: number } | undefined> {
  return scoped(signal, async (search) => {
    const mirror = new LedgerMirror(options)
    mirror.rows.subscribe(({ kind }) => {
      if (kind === 'cluster') search.abort()
    })
    void mirror.run(search.signal)
    await aborted(search.signal)
    const [cluster] = mirror.all('cluster')
    return cluster && { key: cluster.key, term: mirror.term }
  })
}

/**
 * The live resources of the ledger, and the only way to change them.
 *
 * While it is current, the mirror shows every request that this process has made: a reply is applied at once, and a
 * call that fails, and so may or may not have been stored, has the whole ledger read again. That is why a resource's
 * absence can be trusted. While it is not current, it refuses every change.
 */
export class LedgerMirror {
  readonly rows = new Store<Resource>((row) => row.key)
  readonly #byKind = this.rows.index((row) => row.kind)
  readonly #byName = this.rows.index((row) => `${row.kind}/${row.name}`)
  readonly #byParent = this.rows.index((row) => `${row.kind}/${row.parent}`)
  readonly #byCloudId = this.rows.index(({ kind, state }) =>
    state && 'id' in state ? `${kind}/${state.id}` : undefined,
  )
  readonly #byFormerKey = this.rows.index(({ kind, state, adopted }) =>
    adopted && state && 'key' in state ? `${kind}/${state.key}` : undefined,
  )
  readonly #options: Options
  readonly #calls = new Set<Promise<unknown>>()
  readonly #waiting = new Set<() => void>()
  /** Set while the mirror is current. */
  #connection: AbortController | undefined
  #watchedRevision = 0
  term = 0

  constructor(options: Options) {
    this.#options = options
  }

  get<K extends ResourceKind>(kind: K, key: string | null): Resource<K> | undefined {
    const row = key === null ? undefined : this.rows.get(key)
    return row?.kind === kind ? (row as Resource<K>) : undefined
  }

  named<K extends ResourceKind>(kind: K, name: string): Resource<K> | undefined {
    return this.#byName(`${kind}/${name}`)[0] as Resource<K> | undefined
  }

  /**
   * Kubernetes knows a disk or a snapshot by its key, by the key that an earlier deployment gave it, or, if a person wrote
   * the object, by its cloud's id.
   */
  withHandle<K extends ResourceKind>(kind: K, handle: string | undefined): Resource<K> | undefined {
    const name = `${kind}/${handle}`
    const [known] = [...this.#byCloudId(name), ...this.#byFormerKey(name)]
    return this.get(kind, handle ?? null) ?? (known as Resource<K> | undefined)
  }

  all<K extends ResourceKind>(kind: K): Resource<K>[] {
    return this.#byKind(kind) as Resource<K>[]
  }

  /** Undefined while it is being uninstalled. */
  cluster(): Resource<'cluster'> | undefined {
    return this.all('cluster').find(({ phase }) => phase !== 'deleting')
  }

  children<K extends ResourceKind>(kind: K, parent: string): Resource<K>[] {
    return this.#byParent(`${kind}/${parent}`) as Resource<K>[]
  }

  get isCurrent(): boolean {
    return this.#connection !== undefined
  }

  /** Resolves when the mirror is current, or when aborted. */
  async current(signal: AbortSignal): Promise<void> {
    while (!this.#connection && !signal.aborted) await this.#nextUpdate(signal)
  }

  #nextUpdate(signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        this.#waiting.delete(wake)
        signal.removeEventListener('abort', wake)
        resolve()
      }
      this.#waiting.add(wake)
      signal.addEventListener('abort', wake)
    })
  }

  /** For a decision that rests on the ledger, and is carried out somewhere else. */
  assertCurrent(): void {
    if (!this.#connection) throw new Outdated('The ledger is being read again')
  }

  request<K extends ProvidedKind>(request: Order<K> | Adoption<K>, signal: AbortSignal): Promise<Resource<K>> {
    return this.#change(signal, (call) => this.#options.ledger.request(request, call))
  }

  async release(row: Resource, signal: AbortSignal): Promise<void> {
    if (row.phase !== 'deleting') await this.#change(signal, (call) => this.#options.ledger.release(row.key, call))
  }

  /** Returns the revision after which a row that is not `checking` has the answer. */
  async check(row: Resource, signal: AbortSignal): Promise<number> {
    return (await this.#call(signal, (call) => this.#options.ledger.check(row.key, call))).revision
  }

  async run(signal: AbortSignal): Promise<void> {
    let failures = 0
    while (!signal.aborted) {
      // A call that is still under way could be stored just after the complete update was read.
      await Promise.allSettled(this.#calls)
      const wasHeard = await scoped(signal, (connection) => this.#follow(connection))
      failures = wasHeard ? 1 : failures + 1
      await sleep(this.#options.clock, delayAfter(failures, RECONNECT), signal)
    }
  }

  /** Applies updates for as long as one connection lasts, and says whether there were any. */
  async #follow(connection: AbortController): Promise<boolean> {
    const { ledger, clock, log } = this.#options
    const watchSilence = (): (() => void) => clock.after(LONGEST_SILENCE_MS, () => connection.abort())
    let cancel = watchSilence()
    let wasHeard = false
    try {
      for await (const update of ledger.watch(connection.signal)) {
        if (connection.signal.aborted) break
        cancel()
        cancel = watchSilence()
        wasHeard = true
        if (update.complete) this.#connection = connection
        this.#apply(update)
      }
    } catch (error) {
      if (!connection.signal.aborted) log.warn(`The ledger is out of reach, so changes wait: ${messageOf(error)}`)
    }
    cancel()
    this.#connection = undefined
    return wasHeard
  }

  #apply({ complete, resources, term = 0 }: LedgerUpdate): void {
    if (complete) {
      this.term = term
      this.#watchedRevision = 0
      this.rows.replace(resources, (held, row) => held.revision !== row.revision)
    }
    for (const row of resources) {
      this.#watchedRevision = Math.max(this.#watchedRevision, row.revision)
      if (row.phase === 'deleted') this.rows.delete(row.key)
      else this.#keepIfNewer(row)
    }
    for (const wake of this.#waiting) wake()
  }

  #keepIfNewer(row: Resource): void {
    if (row.revision > (this.rows.get(row.key)?.revision ?? -1)) this.rows.put(row)
  }

  async #change<R>(signal: AbortSignal, send: (signal: AbortSignal) => Promise<R>): Promise<R> {
    this.assertCurrent()
    const call = this.#call(signal, send)
    this.#calls.add(call)
    try {
      const reply = await call
      const row = reply as Resource
      // Only the watch takes a row away, or else an older update that is on its way would bring it back.
      const isNews = row.revision > this.#watchedRevision && (row.phase !== 'deleted' || this.rows.get(row.key))
      if (isNews) this.#keepIfNewer(row.phase === 'deleted' ? { ...row, phase: 'deleting' } : row)
      return reply
    } catch (error) {
      this.#connection?.abort()
      this.#connection = undefined
      throw error
    } finally {
      this.#calls.delete(call)
    }
  }

  #call<R>(signal: AbortSignal, send: (signal: AbortSignal) => Promise<R>): Promise<R> {
    signal.throwIfAborted()
    return scoped(signal, (call) => {
      const cancel = this.#options.clock.after(CALL_TIMEOUT_MS, () =>
        call.abort(new Error('The ledger did not answer')),
      )
      return send(call.signal).finally(cancel)
    })
  }
}
