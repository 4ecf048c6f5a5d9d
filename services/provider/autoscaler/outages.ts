import type { LedgerMirror } from '../ledger/mirror.ts'
import type { Machine } from '../nodes/fleet.ts'
import { type Backoff, type Clock, delayAfter, MINUTE, SECOND } from '../runtime/clock.ts'
import { templateId } from './snapshot.ts'

const BACKOFF: Backoff = { firstMs: 30 * SECOND, longestMs: 30 * MINUTE }

/** Remembers the offerings that failed to give a machine, so that the next choice is taken for a while. */
export class Outages {
  readonly #clock: Clock
  readonly #byTemplate = new Map<string, { failures: number; until: number; reason: string }>()

  constructor(ledger: LedgerMirror, clock: Clock) {
    this.#clock = clock
    ledger.rows.subscribe((row, { before, after }) => {
      const pool = ledger.get('pool', row.parent)
      if (row.kind !== 'machine' || !pool || !after || before?.phase === after.phase) return
      const id = templateId(pool.name, row.spec)
      const reason = failureOf(row, before?.phase)
      if (reason) this.#note(id, reason)
      // A machine that was bought before the outage began says nothing about its end.
      else if (before && row.phase === 'ready' && !this.reasonFor(id)) this.#byTemplate.delete(id)
    })
  }

  reasonFor(template: string): string | undefined {
    const outage = this.#byTemplate.get(template)
    return outage && this.#clock.now() < outage.until ? outage.reason : undefined
  }

  #note(template: string, reason: string): void {
    // Machines that were bought together fail together, and count once.
    if (this.reasonFor(template)) return
    const failures = (this.#byTemplate.get(template)?.failures ?? 0) + 1
    this.#byTemplate.set(template, { failures, reason, until: this.#clock.now() + delayAfter(failures, BACKOFF) })
  }
}

function failureOf({ phase, failure }: Machine, previous: Machine['phase'] | undefined): string | undefined {
  if (phase === 'failed') return failure?.message ?? 'a machine failed'
  return previous === 'pending' && phase === 'deleting' ? 'a machine never joined' : undefined
}
