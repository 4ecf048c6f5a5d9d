import type { Clock } from '../clock.ts'
import type { Queue, Topic } from './queue.ts'

/** How long a lost wake-up call can delay a listener. */
const LOOK_AGAIN_MS = 2000

/** Yields at once, then whenever the topic may have changed, until the signal aborts. Bursts come as one. */
export async function* changes(
  { queue, clock }: { queue: Queue; clock: Clock },
  topic: Topic,
  signal: AbortSignal,
): AsyncIterable<void> {
  let alarm = new AbortController()
  const ring = (): void => alarm.abort('changed')
  const unsubscribe = queue.subscribe(topic, ring)
  signal.addEventListener('abort', ring)
  try {
    while (!signal.aborted) {
      alarm = new AbortController()
      yield
      await clock.sleep(LOOK_AGAIN_MS, alarm.signal)
    }
  } finally {
    signal.removeEventListener('abort', ring)
    unsubscribe()
  }
}
