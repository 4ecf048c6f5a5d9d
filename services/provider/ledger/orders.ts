import { isDeepStrictEqual } from 'node:util'
import type { Resource, Subject } from '../../../plugins/sdk/index.ts'
import type { Adoption, Order, ProvidedKind } from '../../client/cluster-ledger.ts'
import type { KubeObject } from '../kube/objects.ts'
import { type Backoff, type Clock, delayAfter, MINUTE, SECOND } from '../runtime/clock.ts'
import { messageOf, Outdated } from '../runtime/errors.ts'
import { type Outcome, SETTLED, wait } from '../runtime/work-queue.ts'
import type { LedgerMirror } from './mirror.ts'

/** Where an order stands, with what its reconcile should return, and any trouble to report. */
export type Progress<K extends ProvidedKind> = { outcome: Outcome; trouble?: string | undefined } & (
  | { ready: true; key: string; state: NonNullable<Resource<K>['state']> }
  | { ready: false }
)

const RETRY: Backoff = { firstMs: 5 * SECOND, longestMs: 5 * MINUTE }

/** Brings a resource to a spec. It writes only when that changes something, and paces the retries of a failed one. */
export class Orders {
  readonly #ledger: LedgerMirror
  readonly #clock: Clock
  readonly #retries = new Map<string, { failures: number; at: number }>()

  constructor(ledger: LedgerMirror, clock: Clock) {
    this.#ledger = ledger
    this.#clock = clock
    ledger.rows.subscribe((row, { before, after }) => {
      if (!after || after.phase === 'ready') this.#retries.delete(row.key)
      // What broke by itself is mended at once.
      else if (isBroken(after) && before?.phase !== after.phase && before?.phase !== 'ready') this.#noteFailure(row.key)
    })
  }

  async place<K extends ProvidedKind>(order: Order<K> | Adoption<K>, signal: AbortSignal): Promise<Progress<K>> {
    const row = this.#ledger.named<ProvidedKind>(order.kind, order.name)
    if (row?.phase === 'deleting') return { ready: false, outcome: SETTLED }
    if (row && isDeepStrictEqual(row.spec, order.spec)) {
      if (!isBroken(row)) return progressOf(row) as Progress<K>
      const pause = this.#pauseFor(row.key)
      const trouble = row.failure?.message ?? 'The cloud no longer has it'
      if (pause > 0) return { ready: false, outcome: wait(pause), trouble }
    }
    try {
      const placed = await this.#ledger.request<K>({ ...order, key: row?.key }, signal)
      return progressOf(placed as Resource<ProvidedKind>) as Progress<K>
    } catch (error) {
      if (error instanceof Outdated || signal.aborted) throw error
      return stuck(messageOf(error))
    }
  }

  /** Brings a row that exists to another spec. */
  revise<K extends ProvidedKind>(
    row: Resource<K>,
    spec: Resource<K>['spec'],
    signal: AbortSignal,
  ): Promise<Progress<K>> {
    const { kind, name, parent, subject } = row
    return this.place({ kind, name, parent, subject, spec } as Order<K>, signal)
  }

  #pauseFor(key: string): number {
    return (this.#retries.get(key)?.at ?? 0) - this.#clock.now()
  }

  #noteFailure(key: string): void {
    const failures = (this.#retries.get(key)?.failures ?? 0) + 1
    this.#retries.set(key, { failures, at: this.#clock.now() + delayAfter(failures, RETRY) })
  }
}

function progressOf(row: Resource<ProvidedKind>): Progress<ProvidedKind> {
  if (row.phase === 'ready' && row.state) return { ready: true, outcome: SETTLED, key: row.key, state: row.state }
  return { ready: false, outcome: SETTLED, trouble: row.failure?.message }
}

/** For an order that cannot be placed yet. */
export function stuck(trouble: string): Progress<never> & { ready: false } {
  return { ready: false, outcome: wait(RETRY.firstMs), trouble }
}

function isBroken({ phase }: Resource): boolean {
  return phase === 'failed' || phase === 'lost'
}

/** Whether the resource works, or is expected to. */
export function isWanted({ phase }: Resource): boolean {
  return phase === 'pending' || phase === 'ready'
}

/** The provider asked for it, and its cloud made it for that reason. */
export function isProvided({ owner, adopted }: Resource): boolean {
  return owner === 'provider' && !adopted
}

export function subjectOf({ api, namespace, name, uid }: KubeObject): Subject {
  return { kind: api.kind, ...(namespace && { namespace }), name, uid }
}
