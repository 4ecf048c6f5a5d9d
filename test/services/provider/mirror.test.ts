import t from 'tap'
import { LedgerMirror } from '../../../services/provider/ledger/mirror.ts'
import { Orders } from '../../../services/provider/ledger/orders.ts'
import { MINUTE, SECOND } from '../../../services/provider/runtime/clock.ts'
import { aborted } from '../../../services/provider/runtime/scope.ts'
import { MemoryLedger } from '../../support/memory-ledger.ts'
import { ManualClock } from '../../support/provider-clocks.ts'
import { silent } from './fixtures.ts'

/** `meddle` replaces some of the ledger's calls. */
async function open(t, meddle = (_ledger: MemoryLedger) => ({})) {
  const [ledger, clock, life] = [new MemoryLedger(), new ManualClock(), new AbortController()]
  const honest = { watch: ledger.watch.bind(ledger), request: ledger.request.bind(ledger) }
  const mirror = new LedgerMirror({ ledger: { ...honest, ...meddle(ledger) }, clock, log: silent })
  void mirror.run(life.signal)
  t.teardown(() => life.abort())
  await clock.advance(0)
  const disk = { kind: 'volume', name: 'disk', parent: ledger.network.key, spec: { zone: 'zone-a', sizeBytes: 1 } }
  return { ledger, clock, mirror, disk, signal: life.signal }
}

const goingQuiet = (ledger: MemoryLedger) => ({
  async *watch(signal: AbortSignal) {
    yield { complete: true, resources: ledger.live() }
    await aborted(signal)
  },
})

await t.test('a reply shows at once, and a watch that has gone quiet is replaced', async (t) => {
  const { clock, mirror, disk, signal } = await open(t, goingQuiet)
  await mirror.request(disk, signal)
  await clock.advance(SECOND)
  t.equal(mirror.named('volume', 'disk').phase, 'pending')
  await clock.advance(MINUTE)
  t.equal(mirror.named('volume', 'disk').phase, 'ready')
})

await t.test('after a reply is lost, nothing is asked for until the ledger has been read again', async (t) => {
  const { clock, mirror, disk, signal } = await open(t, (ledger) => ({
    ...goingQuiet(ledger),
    request: (request) => ledger.request(request).then(() => Promise.reject(new Error('socket hang up'))),
  }))
  await t.rejects(mirror.request(disk, signal), /hang up/)
  await t.rejects(mirror.request({ ...disk, name: 'twin' }, signal), { name: 'Outdated' })
  await clock.advance(SECOND)
  t.strictSame(
    mirror.all('volume').map(({ name }) => name),
    ['disk'],
  )
})

await t.test('a late reply does not bring back what the watch has taken away', async (t) => {
  const { clock, mirror, disk, signal } = await open(t, (ledger) => ({
    async request(request) {
      const reply = await ledger.request(request)
      ledger.remove(reply.key)
      await new Promise((resolve) => clock.after(SECOND, resolve))
      return reply
    },
  }))
  const asked = mirror.request(disk, signal)
  await clock.advance(0)
  await clock.advance(SECOND)
  await asked
  t.strictSame(mirror.all('volume'), [])
})

await t.test('an order is written once, and one that fails is repeated ever more slowly', async (t) => {
  let requests = 0
  const { ledger, clock, mirror, disk, signal } = await open(t, (ledger) => ({
    request: (request) => ++requests && ledger.request(request),
  }))
  const orders = new Orders(mirror, clock)
  const place = async (afterMs: number) => {
    await clock.advance(0)
    await clock.advance(afterMs)
    return orders.place(disk, signal)
  }
  ledger.cloudAnswers(() => ({ kind: 'denied', message: 'over quota' }))
  await place(0)
  t.has(await place(0), { trouble: 'over quota', outcome: { ms: 5 * SECOND } })
  await place(5 * SECOND)
  t.has(await place(0), { outcome: { ms: 10 * SECOND } })
  ledger.cloudAnswers()
  await place(10 * SECOND)
  t.has(await place(0), { ready: true })
  t.equal(requests, 3)
})
