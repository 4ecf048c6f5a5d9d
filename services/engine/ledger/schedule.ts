import type { ResourceRecord } from '../../store/index.ts'
import type { Clock } from '../clock.ts'
import type { Random } from '../random.ts'
import { backoffMs } from '../retry.ts'
import { isUnsettled, PROVIDER } from './records.ts'

/** How long a call whose outcome was never learnt is expected. After that, only `resources sweep` finds its result. */
export const SUSPICION_MS = 24 * 60 * 60 * 1000
const SHORTEST_REAP_GAP_MS = 10_000

/** When a worker should next look at a row that it has just visited. Null is never. */
export function nextVisit(record: ResourceRecord, { clock, random }: { clock: Clock; random: Random }): number | null {
  const now = clock.now()
  if (record.owner === PROVIDER && isUnsettled(record)) {
    return record.attempts === 0 ? now : now + backoffMs(record.attempts, random)
  }
  if (record.checkWanted) return now
  if (record.suspectSince === null) return null
  // A late call is most likely to land soon, so the gaps grow with its age.
  return now + Math.max(SHORTEST_REAP_GAP_MS, Math.round((now - record.suspectSince) / 4))
}
