import { type EventRecord, type ExecutionRecord, events, executions } from '../store/index.ts'
import type { Engine } from './engine.ts'
import { changes } from './queue/changes.ts'
import { found } from './refusal.ts'

export type Progress =
  | { events: EventRecord[] }
  /** What a worker could not write to the store. */
  | { trouble: string }
  | { ended: ExecutionRecord }

const EVENTS_AT_ONCE = 1000
/** Too short to see. Without it, a follower would read and send after each of a busy execution's commits. */
const REST_MS = 20

/** An execution's events from a number on, as they happen, and then its end. An empty batch shows that the line is alive. */
export async function* followExecution(
  engine: Engine,
  id: string,
  from: number,
  signal: AbortSignal,
): AsyncIterable<Progress> {
  const { sql } = engine.store
  const troubles = new Set<string>()
  const unsubscribe = engine.queue.subscribe(`trouble:${id}`, (trouble) => troubles.add(trouble))
  let next = from
  try {
    for await (const _ of changes(engine, `events:${id}`, signal)) {
      for (const trouble of troubles) yield { trouble }
      troubles.clear()
      // Read first: the last events are committed with the end, so none can be missed.
      const execution = found(await executions.find(sql, id), 'Execution', id)
      let batch: EventRecord[]
      do {
        batch = await events.from(sql, id, next, EVENTS_AT_ONCE)
        next += batch.length
        yield { events: batch }
      } while (batch.length === EVENTS_AT_ONCE)
      if (executions.isOneOf(executions.ENDED, execution.status)) return yield { ended: execution }
      await engine.clock.sleep(REST_MS, signal)
    }
  } finally {
    unsubscribe()
  }
}
