// What the autoscaler learns from machines that failed, or were of no use.
import t from 'tap'
import { CLAIM, STORAGE_CLASS } from '../../../services/provider/model/storage.ts'
import { MINUTE, SECOND } from '../../../services/provider/runtime/clock.ts'
import { offering } from '../../support/memory-ledger.ts'
import { apartFrom, applications, catalogue, dice } from '../../support/workloads.ts'
import { Scene } from './fixtures.ts'

const SIZES = [offering('small', 1), offering('large', 4, { pricePerHour: 3 })]

const DAEMONS = { ownerReferences: [{ controller: true, kind: 'DaemonSet', uid: 'logs' }] }

const fail = (scene: Scene, name: string, failure: object, options = {}) =>
  scene.machine(name, { phase: 'failed', failure: { kind: 'capacity', message: 'sold out', ...failure }, ...options })

await t.test("it sizes by what a DaemonSet's pods really request, also when they have gone", async (t) => {
  const scene = new Scene()
  scene.daemonSet('logs')
  scene.pods('web', 1, { cpu: '800m' })
  t.strictSame(scene.wouldBuy('type'), ['small'])
  scene.pods('logs', 1, { cpu: '300m', nodeName: 'one', metadata: DAEMONS })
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

await t.test('a Node that never turns Ready counts against its type', async (t) => {
  const scene = new Scene({ offerings: SIZES })
  scene.pods('web', 1)
  scene.join(scene.buy()[0], { ready: 'False' })
  await scene.clock.advance(16 * MINUTE)
  t.strictSame(scene.wouldBuy('type'), ['large'])
})

await t.test('a taint that every new node gets does not have one bought after another', async (t) => {
  const tainted = { taints: [{ key: 'node.kubernetes.io/disk-pressure', effect: 'NoSchedule' }] }
  for (const pool of [{}, { spare: { count: 1 } }]) {
    const scene = new Scene(pool)
    if (!pool.spare) scene.pods('web', 1)
    for (let minutes = 0; minutes < 30; minutes++) {
      for (const machine of scene.buy()) scene.join(machine, tainted)
      await scene.clock.advance(MINUTE)
    }
    t.equal(scene.ledger.all('machine').length, 1)
  }
})

await t.test('a DaemonSet that selects a label which nodes get later is counted once it has been seen', async (t) => {
  const scene = new Scene({ spare: { count: 1 } })
  scene.daemonSet('logs', { containers: [], nodeSelector: { discovered: 'yes' } })
  const [machine] = scene.buy()
  scene.join(machine)
  scene.pods('logs', 1, { cpu: '300m', nodeName: machine.name, metadata: DAEMONS })
  t.strictSame(scene.wouldBuy('type'), [], 'the node is still the spare')
  scene.pods('web', 1, { cpu: '800m' })
  t.match(scene.plan().unhelped, [{ reason: /insufficient cpu/ }])
})

await t.test('one broken GPU says nothing of its machine type', async (t) => {
  const gpu = 'nvidia.com/gpu'
  const scene = new Scene({ offerings: [offering('gpu', 4, { devices: { [gpu]: 8 } })] })
  scene.node('degraded', { room: { [gpu]: '7' } })
  scene.pods('train', 1, { containers: [{ resources: { limits: { [gpu]: '8' } } }] })
  t.strictSame(scene.wouldBuy('type'), ['gpu'])
})

await t.test(
  'a pod that the scheduler will not put where the plan has room gets a machine after a minute',
  async (t) => {
    const scene = new Scene()
    scene.node('one')
    scene.pods('filler', 1, { cpu: '1', priority: -11, nodeName: 'one' })
    scene.pods('polite', 1, { preemptionPolicy: 'Never' })
    t.strictSame(scene.wouldBuy('type'), [])
    await scene.clock.advance(MINUTE)
    scene.plan()
    t.strictSame(scene.wouldBuy('type'), ['small'])
  },
)

await t.test('a slow disk is no refusal, and nor is a slow scheduler once it has caught up', async (t) => {
  const slow = new Scene({ offerings: SIZES })
  const claim = (annotations = {}) =>
    slow.cluster.claims.put(
      CLAIM.trim({ metadata: { name: 'data', namespace: 'default', annotations }, spec: { storageClassName: 'late' } }),
    )
  slow.cluster.storageClasses.put(
    STORAGE_CLASS.trim({ metadata: { name: 'late' }, volumeBindingMode: 'WaitForFirstConsumer' }),
  )
  claim()
  slow.pods('db', 1, { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] })
  const [machine] = slow.buy()
  slow.join(machine)
  claim({ 'volume.kubernetes.io/selected-node': machine.name })
  for (let minutes = 0; minutes < 3; minutes++)
    t.strictSame(await slow.clock.advance(MINUTE).then(() => slow.wouldBuy('type')), [])

  const scene = new Scene({ max: 1 })
  scene.pods('web', 2, { cpu: '1' })
  const [first] = scene.buy()
  scene.join(first)
  scene.plan()
  await scene.clock.advance(MINUTE)
  t.match(scene.plan().unhelped, [{ reason: /the scheduler did not use/ }])
  scene.pods('web', 1, { cpu: '1', nodeName: first.name })
  t.match(scene.plan().unhelped, [{ reason: /at its max/ }])
})

await t.test("a stranger's new rule does not void the seats that machines were bought for", async (t) => {
  const random = dice(1)
  const scene = new Scene({ offerings: catalogue(64, random), max: 1000 })
  for (const { app, count, spec } of applications({ pods: 1000, shapes: 20, ruled: false }, random))
    scene.pods(app, count, spec)
  scene.buy()
  scene.pods('stranger', 1, { cpu: '1m', metadata: { namespace: 'other' }, ...apartFrom('stranger') })
  t.strictSame(scene.wouldBuy('type'), [])
})
