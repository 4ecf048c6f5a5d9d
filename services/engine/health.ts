import { keys } from '../store/index.ts'
import { waitAtMost } from './clock.ts'
import type { Engine } from './engine.ts'
import { laterFormatOf, REASONS, reasonToIdle } from './standing.ts'

/** Far beyond any wait for a store that is merely away, which fails in seconds. */
const STUCK_MS = 120_000
const ANSWER_MS = 3000
const NO_ANSWER = 'The store does not answer.'

export function reasonToRestart({ leases }: Engine): string | undefined {
  return leases.heartbeatPendingMs > STUCK_MS ? "The worker's heartbeat has been stuck for minutes." : undefined
}

/** Undefined when the store has failed, or has kept a monitor waiting too long. */
export function askBriefly<Answer>({ clock }: Engine, ask: () => Promise<Answer>): Promise<Answer | undefined> {
  return waitAtMost(clock, ANSWER_MS, ask()).catch(() => undefined)
}

/** One that only observes is ready: it must be reached to be told to take over. */
export async function reasonToAvoid(engine: Engine): Promise<string | undefined> {
  const { store } = engine
  const reasons = await askBriefly(engine, async () => {
    await keys.masterKeyId(store.sql)
    return [
      await laterFormatOf(store, store.sql),
      (await reasonToIdle(store)) === REASONS.superseded ? REASONS.superseded : undefined,
      store.vault.fault && 'The master key is not the one that the store was sealed with.',
    ]
  })
  return reasons ? reasons.find(Boolean) : NO_ANSWER
}
