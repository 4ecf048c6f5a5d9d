import { deployments } from '../../store/index.ts'
import type { Engine } from '../engine.ts'
import { LeaseLostError } from '../leases.ts'
import { isElsewhere } from '../standing.ts'
import { takeCensus } from './census.ts'
import { getRecord, isUnsettled, PROVIDER } from './records.ts'
import { nextVisit } from './schedule.ts'
import { check, checkDrift, settle } from './settle.ts'
import { reap } from './strays.ts'
import { tryVisit, type Visit } from './visit.ts'

/** A worker's job for a ledger row: whatever is due on it. */
export async function attendResource(engine: Engine, key: string, signal: AbortSignal): Promise<void> {
  const { dueAt, deployment } = await getRecord(engine.store.sql, key)
  // A timer may fire a moment before the clock says so.
  if (dueAt === null || dueAt > engine.clock.now() + 5) return
  const record = await deployments.findByUid(engine.store.sql, deployment)
  if (record && isElsewhere(engine, record)) return

  await tryVisit(engine, key, { signal }, (visit) =>
    visit.record.owner === PROVIDER && isUnsettled(visit.record) ? settle(visit) : lookAfter(visit),
  )
}

async function lookAfter(visit: Visit): Promise<void> {
  const { engine, record } = visit
  try {
    if (record.checkWanted && record.kind === 'network') await takeCensus(visit)
    if (record.checkWanted && record.kind === 'load_balancer') await checkDrift(visit)
    if (record.checkWanted) await check(visit)
    // A check puts the next visit off, and some come more often than a late call is looked for.
    if (!record.checkWanted || record.suspectSince !== null) await reap(visit)
  } catch (error) {
    if (error instanceof LeaseLostError) throw error
    const failure = visit.failureOf(error)
    engine.log.warn({ resource: record.key }, `The cloud could not tell: ${failure.message}`)
    // Whoever wanted the check asks again if it still matters.
    await visit.update((current) => ({
      checkWanted: false,
      ...(current.checkWanted && current.phase === 'ready' && { failure }),
      dueAt: nextVisit({ ...current, checkWanted: false }, engine),
    }))
  }
}
