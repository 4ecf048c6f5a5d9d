// What the autoscaler learns from machines that failed, or were of no use.
import t from 'tap'
import { MINUTE, SECOND } from '../../../services/provider/runtime/clock.ts'
import { offering } from '../../support/memory-ledger.ts'
import { Scene } from './fixtures.ts'

const SIZES = [offering('small', 1), offering('large', 4, { pricePerHour: 3 })]

const fail = (scene: Scene, name: string, failure: object, options = {}) =>
  scene.machine(name, { phase: 'failed', failure: { kind: 'capacity', message: 'sold out', ...failure }, ...options })

await t.test("it sizes by what a DaemonSet's pods really request, also when they have gone", async (t) => {
  const scene = new Scene()
  scene.daemonSet('logs')
  scene.pods('web', 1, { cpu: '800m' })
  t.strictSame(scene.wouldBuy('type'), ['small'])
  const ownerReferences = [{ controller: true, kind: 'DaemonSet', uid: 'logs' }]
  scene.pods('logs', 1, { cpu: '300m', nodeName: 'one', metadata: { ownerReferences } })
  scene.cluster.pods.delete('default/logs-one-0')
  t.match(scene.plan(), {
    purchases: { length: 0 },
    unhelped: [{ reason: 'small of pool workers has insufficient cpu' }],
  })
})

await t.test('it sizes by what a node of the type really offered', async (t) => {
  const scene = new Scene({ offerings: SIZES })
  scene.node('one', { cpu: '700m' })
  scene.cluster.nodes.delete('one')
  scene.ledger.rows.delete('one')
  scene.pods('web', 1, { cpu: '800m' })
  t.strictSame(scene.wouldBuy('type'), ['large'])
})

await t.test(
  'it does not buy again what the scheduler has left empty, and gives up on a pool after three',
  async (t) => {
    const offerings = [1, 2, 3, 4].map((cpus) => offering(`size-${cpus}`, cpus))
    const scene = new Scene({ offerings })
    scene.pods('picky', 1)
    for (const offered of offerings.slice(0, 3)) {
      t.strictSame(scene.wouldBuy('type'), [offered.type])
      scene.node(offered.type, { offered })
      t.strictSame([scene.wouldBuy('type'), scene.surveyor.refusals.isOnTrial(offered.type)], [[], true])
      await scene.clock.advance(MINUTE)
    }
    t.match(scene.plan(), {
      purchases: { length: 0 },
      unhelped: [{ reason: 'pool workers was tried, and the scheduler did not use its machine' }],
    })
    scene.cluster.pods.delete('default/picky-new-0')
    scene.survey()
    scene.pods('picky', 1)
    t.strictSame(scene.plan().unhelped, [], 'until no such pod waits')
  },
)

await t.test('an offering that fails is passed over for longer each time', async (t) => {
  const scene = new Scene()
  for (const seconds of [30, 60]) {
    for (const twin of ['a', 'b']) fail(scene, `${seconds}${twin}`, {})
    await scene.clock.advance(seconds * SECOND - 1)
    t.equal(scene.survey().outages.get('workers/small/zone-a'), 'sold out')
    await scene.clock.advance(1)
    t.equal(scene.survey().outages.size, 0)
  }
})

await t.test('one failure rules out all that it speaks for, and nothing on another cloud', async (t) => {
  const offerings = ['a', 'b'].flatMap((zone) => [
    offering('s', 1, { zone }),
    offering('m', 2, { zone }),
    offering('m', 2, { zone, spot: true }),
    offering('l', 4, { zone }),
  ])
  const out = (failure: object, failed = 1) => {
    const scene = new Scene({ offerings })
    scene.addPool('far', { offerings, network: 'elsewhere' })
    fail(scene, 'one', failure, { offered: offerings[failed] })
    return [...scene.survey().outages.keys()].join(' ').replaceAll('workers/', '')
  }
  t.equal(out({}), 'm/a')
  t.equal(out({ shortage: 'type' }), 'm/a m/b')
  t.equal(out({ shortage: 'zone' }), 'l/a m/a m/a/spot s/a')
  t.equal(out({ shortage: 'spot' }, 2), 'm/a/spot m/b/spot')
  t.equal(out({ shortage: 'quota' }), 'l/a l/b m/a m/b')
  t.equal(out({ kind: 'denied' }), 'l/a l/b m/a m/a/spot m/b m/b/spot s/a s/b')
})

await t.test('after a machine that never joined, its pool buys three at a time', async (t) => {
  const scene = new Scene({ offerings: SIZES })
  scene.pods('web', 10, { cpu: '4' })
  scene.surveyor.outages.noteNoShow({
    pool: scene.pool,
    machine: scene.machine('absent', { phase: 'deleting', state: {} }),
  })
  t.equal(scene.buy().length, 3)
  t.match(scene.plan(), { purchases: { length: 0 }, unhelped: [{ reason: /buys 3 machines at a time/ }] })
  scene.node('joined', { providerID: undefined })
  scene.node('joined')
  t.equal(scene.buy().length, 7, 'until one joins')
})
