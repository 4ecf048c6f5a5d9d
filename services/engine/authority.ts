import { leases, settings } from '../store/index.ts'
import type { Engine } from './engine.ts'
import { REASONS } from './standing.ts'

/** Stops all the store's managers and workers, if that term is later than theirs. */
export async function yieldTo(engine: Engine, term: number): Promise<void> {
  const hasYielded = await engine.store.transaction(async (tx) => {
    const own = await settings.authority(tx)
    if (own.standing !== 'acting' || own.term >= term) return false
    await settings.setAuthority(tx, { standing: 'superseded', term })
    await leases.revokeAll(tx)
    return true
  })
  if (!hasYielded) return
  engine.log.error(REASONS.superseded)
  await engine.leases.heartbeat()
}
