import t from 'tap'
import { SETTLED, WorkQueue, wait } from '../../../services/provider/runtime/work-queue.ts'
import { ManualClock } from '../../support/provider-clocks.ts'
import { silent } from './fixtures.ts'

function start(work, concurrency = 2) {
  const [clock, life] = [new ManualClock(), new AbortController()]
  const began = clock.now()
  const calls: string[] = []
  const reconcile = async (key: string) => {
    calls.push(`${key}@${clock.now() - began}`)
    return (await work(key, clock, calls.length)) ?? SETTLED
  }
  const queue = new WorkQueue({ reconcile, concurrency, clock, log: silent })
  return { queue, clock, calls, life, ended: queue.run(life.signal) }
}

const takes = (ms: number) => (_key: string, clock: ManualClock) => new Promise((resolve) => clock.after(ms, resolve))

await t.test('a key runs once at a time, and once more for any changes meanwhile', async (t) => {
  const { queue, clock, calls } = start(takes(10))
  for (const key of ['a', 'a', 'b', 'c']) queue.add(key)
  await clock.advance(5)
  for (const key of ['a', 'a']) queue.add(key)
  await clock.advance(100)
  t.strictSame(calls, ['a@0', 'b@0', 'c@10', 'a@10'])
})

await t.test('a key that hangs holds up no other', async (t) => {
  const { queue, clock, calls } = start((key) => (key === 'hung' ? new Promise(() => {}) : undefined))
  for (const key of ['hung', 'a', 'b', 'c']) queue.add(key)
  await clock.advance(0)
  t.strictSame(calls, ['hung@0', 'a@0', 'b@0', 'c@0'])
})

await t.test('failures back off up to a limit, and a success starts over', async (t) => {
  const { queue, clock, calls } = start((_key, _clock, count) => {
    if (count === 12) return wait(7)
    if (count < 14) throw new Error('no')
  })
  queue.add('a')
  await clock.advance(1_000_000)
  const times = calls.map((call) => Number(call.slice(2)))
  t.strictSame(
    times.slice(1).map((time, index) => time - times[index]),
    [100, 200, 400, 800, 1600, 3200, 6400, 12_800, 25_600, 30_000, 30_000, 7, 100],
  )
})

await t.test('of several times for a key, the earliest holds', async (t) => {
  const { queue, clock, calls } = start(() => {})
  for (const ms of [50, 20, 80]) queue.addAfter('a', ms)
  await clock.advance(100)
  t.strictSame(calls, ['a@20'])
})

await t.test('stopping waits for what runs, starts nothing, and leaves no timer', async (t) => {
  const { queue, clock, calls, life, ended } = start(takes(10), 1)
  for (const key of ['a', 'b']) queue.add(key)
  queue.addAfter('c', 500)
  await clock.advance(1)
  life.abort()
  const began = clock.now()
  const took = ended.then(() => clock.now() - began)
  await clock.advance(100)
  t.strictSame([await took, calls, clock.timers], [9, ['a@0'], 0])
})
