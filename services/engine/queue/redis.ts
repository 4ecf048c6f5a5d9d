import { EventEmitter } from 'node:events'
import { Queue as BullQueue, Worker as BullWorker } from 'bullmq'
import { Redis } from 'ioredis'
import type { Logger } from 'pino'
import { FaultLog } from '../fault-log.ts'
import type { Job, Queue } from './queue.ts'

type Options = { url: string; managerId: string; concurrency: number; log: Logger }

/** Resources wait for their own kind's slots in the worker, so this only has to be out of the way. */
const RESOURCE_JOBS_AT_ONCE = 1000

/** BullMQ carries the jobs, and one Redis channel the topics. */
export function redisQueue({ url, managerId, concurrency, log }: Options): Queue {
  const prefix = `slipway:${managerId}`
  const topics = new EventEmitter().setMaxListeners(0)
  const workers: BullWorker[] = []

  const faults = new FaultLog((fault) => log.warn(`Redis failed, so work is found by looking in the store: ${fault}`))
  const connect = (maxRetriesPerRequest: number | null): Redis =>
    new Redis(url, { maxRetriesPerRequest }).on('error', faults.failed).on('ready', faults.succeeded)

  // While Redis is away, what is sent fails soon rather than piling up; those who wait keep waiting.
  const sender = connect(1)
  const consumer = connect(null)
  const listener = connect(null)

  const open = (name: string): BullQueue<Job> =>
    new BullQueue<Job>(name, { prefix, connection: sender }).on('error', faults.failed)
  const queues = { executions: open('executions'), resources: open('resources') }

  listener.subscribe(prefix).catch(faults.failed)
  listener.on('message', (_channel: string, text: string) => {
    const [topic, message] = JSON.parse(text) as [string, string]
    topics.emit(topic, message)
  })

  return {
    wake(job, delay = 0) {
      const queue = job.lane === 'execution' ? queues.executions : queues.resources
      queue.add(job.lane, job, { delay, removeOnComplete: true, removeOnFail: true }).catch(faults.failed)
    },
    consume(attend) {
      const start = (name: string, atOnce: number): BullWorker =>
        new BullWorker<Job>(name, ({ data }) => attend(data), { prefix, connection: consumer, concurrency: atOnce })
      workers.push(start('executions', concurrency), start('resources', RESOURCE_JOBS_AT_ONCE))
      for (const worker of workers) worker.on('error', faults.failed)
    },
    publish(topic, message = '') {
      sender.publish(prefix, JSON.stringify([topic, message])).catch(faults.failed)
    },
    subscribe(topic, onMessage) {
      topics.on(topic, onMessage)
      return () => topics.off(topic, onMessage)
    },
    async close() {
      await Promise.allSettled([
        ...workers.map((worker) => worker.close(true)),
        ...Object.values(queues).map((queue) => queue.close()),
      ])
      for (const connection of [sender, consumer, listener]) connection.disconnect()
    },
  }
}
