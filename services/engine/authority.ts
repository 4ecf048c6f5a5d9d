import { leases, settings } from '../store/index.ts'
import type { Engine } from './engine.ts'
import { REASONS } from './standing.ts'

/** Stops all the store's managers and workers, if that term is later than theirs. Says whether they have stopped. */
export async function yieldTo(engine: Engine, term: number): Promise<boolean> {
  const outcome = await engine.store.transaction(async (tx) => {
    const own = await settings.authority(tx)
    if (own.standing !== 'acting') return 'idle'
    if (own.term >= term) return 'acting'
    await settings.setAuthority(tx, { standing: 'superseded', term })
    await leases.revokeAll(tx)
    return 'superseded'
  })
  if (outcome === 'superseded') {
    engine.log.error(REASONS.superseded)
    await engine.leases.heartbeat()
  }
  return outcome !== 'acting'
}
