import fc from 'fast-check'
import t from 'tap'
import { Outages } from '../../../services/provider/autoscaler/outages.ts'
import { planScaleUp } from '../../../services/provider/autoscaler/plan-scale-up.ts'
import { Refusals } from '../../../services/provider/autoscaler/refusals.ts'
import { DAEMON_SET } from '../../../services/provider/model/workloads.ts'
import { MINUTE, SECOND } from '../../../services/provider/runtime/clock.ts'
import { offering } from '../../support/memory-ledger.ts'
import { Scene } from './fixtures.ts'

const SIZES = [offering('small', 1), offering('large', 4, { pricePerHour: 3 })]
const ZONES = [offering('small', 1), offering('small', 1, { zone: 'zone-b' })]

const plan = (scene: Scene, hindsight = {}) =>
  planScaleUp(scene.survey(), { isRefused: () => false, outageOf: () => undefined, ...hindsight })
const bought = (scene: Scene, field = 'type') => plan(scene).purchases.map(({ template }) => template.offering[field])
const apart = (topologyKey: string) => ({
  metadata: { labels: { app: 'db' } },
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey, labelSelector: { matchLabels: { app: 'db' } } }],
    },
  },
})

await t.test('it buys the cheapest mix', async (t) => {
  const scene = new Scene({ offerings: SIZES })
  scene.pods('web', 5, { cpu: '1' })
  t.strictSame(bought(scene), ['large', 'small'])
})

await t.test('it counts room that exists or is on its way, but not on a node that takes no pods', async (t) => {
  const starting = { taints: [{ key: 'node.cloudprovider.kubernetes.io/uninitialized', effect: 'NoSchedule' }] }
  for (const [node, ageMs, needed] of [
    [{}, 0, 0],
    [{ ready: 'False' }, 0, 0],
    [starting, 60 * MINUTE, 0],
    [{ ready: 'False' }, 60 * MINUTE, 1],
    [{ ready: 'Unknown' }, 0, 1],
    [{ unschedulable: true }, 0, 1],
  ]) {
    const scene = new Scene()
    scene.node('one', node)
    scene.pods('web', 1)
    await scene.clock.advance(ageMs)
    t.equal(bought(scene).length, needed, `${JSON.stringify(node)} after ${JSON.stringify(ageMs)} ms`)
  }
})

await t.test('it spreads a pool over its zones up to min, and stops at max', async (t) => {
  t.strictSame(bought(new Scene({ min: 3, offerings: ZONES }), 'zone'), ['zone-a', 'zone-b', 'zone-a'])
  const scene = new Scene({ max: 2 })
  scene.machine('going', undefined, 'deleting')
  scene.pods('web', 2, { cpu: '1' })
  t.match(plan(scene), { purchases: { length: 1 }, unhelped: [{ reason: 'pool workers is at its max of 2' }] })
})

await t.test('it honours anti-affinity and host ports', async (t) => {
  const onPort = { containers: [{ ports: [{ containerPort: 80, hostPort: 80 }] }] }
  for (const [options, zones] of [
    [apart('kubernetes.io/hostname'), ['zone-a', 'zone-a', 'zone-a']],
    [apart('topology.kubernetes.io/zone'), ['zone-a', 'zone-b']],
    [onPort, ['zone-a', 'zone-a', 'zone-a']],
    [{ nodeSelector: { 'topology.kubernetes.io/zone': 'zone-b' } }, ['zone-b']],
  ]) {
    const scene = new Scene({ offerings: ZONES })
    scene.pods('db', 3, options)
    t.strictSame(bought(scene, 'zone'), zones)
  }
})

await t.test('it says why no machine can help', async (t) => {
  const scene = new Scene({ taints: [{ key: 'gpu', effect: 'NoSchedule' }] })
  scene.pods('plain', 1)
  scene.pods('orphan', 1, { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'absent' } }] })
  scene.pods('expendable', 1, { priority: -11 })
  t.strictSame(
    plan(scene).unhelped.map(({ reason }) => reason),
    [
      'its claim default/absent does not exist, or is being deleted',
      'small of pool workers has the untolerated taint gpu',
    ],
  )
})

await t.test("it sizes by what a DaemonSet's pods really request", async (t) => {
  const scene = new Scene({ offerings: SIZES })
  scene.cluster.daemonSets.put(DAEMON_SET.trim({ metadata: { name: 'logs', uid: 'logs' } }))
  scene.pods('web', 1, { cpu: '800m' })
  t.strictSame(bought(scene), ['small'])
  const ownerReferences = [{ controller: true, kind: 'DaemonSet', uid: 'logs' }]
  scene.pods('logs', 1, { cpu: '300m', nodeName: 'elsewhere', metadata: { ownerReferences } })
  t.strictSame(bought(scene), ['large'])
})

await t.test('it does not buy again what the scheduler has left empty', async (t) => {
  const [scene, refusals] = [new Scene({ offerings: SIZES }), new Refusals()]
  scene.node('empty')
  scene.pods('picky', 1)
  const next = () => {
    refusals.observe(scene.survey(), scene.clock.now())
    return plan(scene, refusals).purchases.map(({ template }) => template.offering.type)
  }
  t.strictSame([next(), refusals.isOnTrial('empty')], [[], true])
  await scene.clock.advance(MINUTE)
  t.strictSame([next(), refusals.isOnTrial('empty')], [['large'], false])
})

await t.test('an offering that fails is passed over for longer each time', async (t) => {
  const scene = new Scene()
  const outages = new Outages(scene.ledger, scene.clock)
  for (const seconds of [30, 60]) {
    for (const twin of ['a', 'b']) {
      scene.ledger.rows.put({
        ...scene.machine(`${seconds}${twin}`),
        phase: 'failed',
        failure: { message: 'sold out' },
      })
    }
    await scene.clock.advance(seconds * SECOND - 1)
    t.equal(outages.reasonFor('workers/small/zone-a'), 'sold out')
    await scene.clock.advance(1)
    t.equal(outages.reasonFor('workers/small/zone-a'), undefined)
  }
})

await t.test('any plan fits its machines, keeps to max, and leaves nothing to buy once it is ordered', async (t) => {
  const group = fc.record({ count: fc.integer({ min: 1, max: 8 }), millis: fc.integer({ min: 50, max: 4500 }) })
  const holds = (groups, max: number) => {
    const scene = new Scene({ offerings: SIZES, max })
    groups.forEach(({ count, millis }, index) => scene.pods(`app${index}`, count, { cpu: `${millis}m` }))
    const { purchases, unhelped } = plan(scene)
    purchases.forEach(({ template }, index) => scene.machine(`new${index}`, template.offering))
    const load = (pods) => pods.reduce((sum, { shape }) => sum + shape.requests.cpu, 0)
    return (
      purchases.length <= max &&
      purchases.every(({ template, pods }) => load(pods) <= template.offering.allocatable.cpuMillis) &&
      purchases.flatMap(({ pods }) => pods).length + unhelped.length === scene.cluster.pods.all().length &&
      plan(scene).purchases.length === 0
    )
  }
  const property = fc.property(fc.array(group, { maxLength: 6 }), fc.integer({ min: 0, max: 30 }), holds)
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 100 }))
})
