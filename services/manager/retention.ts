import type { Engine } from '../engine/engine.ts'
import { announce } from '../engine/executions.ts'
import { messageOf } from '../engine/refusal.ts'
import { reasonToIdle } from '../engine/standing.ts'
import { audit, events, executions, settings } from '../store/index.ts'

const HOUR_MS = 3_600_000
const DAY_MS = 24 * HOUR_MS
const USUAL_RETENTION = { eventsMs: 30 * DAY_MS, auditMs: 365 * DAY_MS }
/** So that no transaction holds the store for long. */
const ROWS_AT_ONCE = 2000

/** What is left out has its usual length. */
type Retention = Partial<Record<keyof typeof USUAL_RETENTION, number | undefined>>

/** Keeps removing the events and audit entries that have outlived their periods, until the signal aborts. */
export async function keepForgetting(engine: Engine, retention: Retention, signal: AbortSignal): Promise<void> {
  const { eventsMs = HOUR_MS, auditMs = HOUR_MS } = retention
  while (!signal.aborted) {
    await forgetOld(engine, retention, signal).catch((error: unknown) =>
      engine.log.warn(`Old events were not removed this time: ${messageOf(error)}`),
    )
    await engine.clock.sleep(Math.min(HOUR_MS, eventsMs, auditMs), signal)
  }
}

export async function forgetOld(engine: Engine, retention: Retention, signal: AbortSignal): Promise<void> {
  const { store, clock } = engine
  if (await reasonToIdle(store)) return
  const now = clock.now()
  const since = await store.transaction((tx) => settings.retainingSince(tx, now))
  // Nobody chose the usual periods, so they take nothing from a store that has only just come to have them.
  const cutoffOf = (kind: keyof Retention): number => {
    const usual = USUAL_RETENTION[kind]
    const periodMs = retention[kind] ?? (now - since < usual ? Number.POSITIVE_INFINITY : usual)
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
