import { audit, blobs, events, executions, leases, sessions, settings } from '../store/index.ts'
import type { Engine } from './engine.ts'
import { announce } from './executions.ts'
import { reasonToIdle } from './standing.ts'

const HOUR_MS = 3_600_000
const DAY_MS = 24 * HOUR_MS
const USUAL_RETENTION = { eventsMs: 30 * DAY_MS, auditMs: 365 * DAY_MS }
/** So that no transaction holds the store for long. */
const ROWS_AT_ONCE = 2000

/** What is left out has its usual length. */
export type Retention = Partial<Record<keyof typeof USUAL_RETENTION, number | undefined>>

export const housekeepingIntervalMs = ({ eventsMs = HOUR_MS, auditMs = HOUR_MS }: Retention = {}): number =>
  Math.min(HOUR_MS, eventsMs, auditMs)

/** Forgets what has expired, and what a process that died has left behind. */
export async function keepHouse(engine: Engine, signal: AbortSignal): Promise<void> {
  const { store, clock } = engine
  const now = clock.now()
  await store.transaction(async (tx) => {
    await leases.forgetExpired(tx, now - HOUR_MS)
    await sessions.forgetExpired(tx, now)
    for (const holder of await blobs.abandonedHolders(tx, now - HOUR_MS)) await blobs.release(tx, holder)
  })
  if (await reasonToIdle(store)) return

  const since = await store.transaction((tx) => settings.retainingSince(tx, now))
  // Nobody chose the usual periods, so they take nothing from a store that has only just come to have them.
  const cutoffOf = (kind: keyof Retention): number => {
    const usual = USUAL_RETENTION[kind]
    const periodMs = engine.settings.retention?.[kind] ?? (now - since < usual ? Number.POSITIVE_INFINITY : usual)
    return Math.max(now - periodMs, 0)
  }
  await forgetEvents(engine, cutoffOf('eventsMs'), signal)
  await repeat(engine, signal, () =>
    store.transaction((tx) => audit.forgetOlder(tx, cutoffOf('auditMs'), ROWS_AT_ONCE)),
  )
}

async function repeat({ clock }: Engine, signal: AbortSignal, hasMore: () => Promise<boolean>): Promise<void> {
  while (!signal.aborted && (await hasMore())) await clock.sleep(0)
}

/** The execution stays, with its outcome, and one event that says where the others went. */
async function forgetEvents(engine: Engine, cutoff: number, signal: AbortSignal): Promise<void> {
  const { store, clock } = engine
  const notice = { type: 'log', message: "This execution's events have outlived SLIPWAY_EVENT_RETENTION, and are gone" }
  for (const id of await events.ofEndedBefore(store.sql, cutoff)) {
    await repeat(engine, signal, () =>
      store.transaction(async (tx) => {
        // It may have been resumed meanwhile.
        if (!(await executions.lockIfEndedBefore(tx, id, cutoff))) return false
        if ((await events.forgetLast(tx, id, ROWS_AT_ONCE)) > 0) return true
        await announce(tx, id, clock.now(), notice)
        return false
      }),
    )
  }
}
