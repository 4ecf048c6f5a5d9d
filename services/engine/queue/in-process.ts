import { EventEmitter, setMaxListeners } from 'node:events'
import type { Clock } from '../clock.ts'
import type { Job, Queue } from './queue.ts'

export function inProcessQueue(clock: Clock): Queue {
  const topics = new EventEmitter().setMaxListeners(0)
  const closing = new AbortController()
  setMaxListeners(0, closing.signal)
  let attend: ((job: Job) => Promise<void>) | undefined
  return {
    wake(job, delayMs = 0) {
      void clock.sleep(delayMs, closing.signal).then(() => (closing.signal.aborted ? undefined : attend?.(job)))
    },
    consume(consumer) {
      attend = consumer
    },
    publish(topic, message = '') {
      topics.emit(topic, message)
    },
    subscribe(topic, listener) {
      topics.on(topic, listener)
      return () => topics.off(topic, listener)
    },
    async close() {
      closing.abort()
    },
  }
}
