// What is bought, and for how much.
import fc from 'fast-check'
import t from 'tap'
import { Batch } from '../../../services/provider/autoscaler/batch.ts'
import { MINUTE } from '../../../services/provider/runtime/clock.ts'
import { offering } from '../../support/memory-ledger.ts'
import {
  apartFrom,
  applications,
  asking,
  catalogue,
  costOf,
  dice,
  lowerBound,
  spreadOver,
  ZONE,
  ZONES,
} from '../../support/workloads.ts'
import { Scene } from './fixtures.ts'

const SIZES = [offering('small', 1), offering('large', 4, { pricePerHour: 3 })]
const EVERYWHERE = ZONES.flatMap((zone) => SIZES.map((size) => ({ ...size, zone })))
const GPU = 'nvidia.com/gpu'

await t.test('it buys the cheapest mix of sizes', async (t) => {
  const scene = new Scene({ offerings: SIZES })
  scene.pods('web', 5, { cpu: '1' })
  t.strictSame(scene.wouldBuy('type'), ['large', 'small'])
})

await t.test('it puts pods together that need different things', async (t) => {
  const scene = new Scene({ offerings: [offering('even', 4)] })
  scene.pods('thinks', 4, { containers: [asking({ cpu: '1500m', memory: '512Mi' })] })
  scene.pods('remembers', 4, { containers: [asking({ cpu: '500m', memory: '1536Mi' })] })
  t.equal(scene.wouldBuy('type').length, 2)
})

await t.test('it chooses among pools by price, on any cloud and market, but by weight first', async (t) => {
  const chosen = (weight: number, max = 100) => {
    const scene = new Scene({ offerings: [offering('own', 1, { pricePerHour: 5 })], weight, max })
    const offerings = [offering('rented', 1), offering('rented', 1, { spot: true, pricePerHour: 0.3 })]
    scene.addPool('cloud', { network: 'elsewhere', offerings })
    scene.pods('web', 2, { cpu: '1' })
    return scene.plan().purchases.map(({ template }) => template.id)
  }
  const [own, spot] = ['workers/own/zone-a', 'cloud/rented/zone-a/spot']
  t.strictSame(chosen(0), [spot, spot])
  t.strictSame(chosen(10), [own, own])
  t.strictSame(chosen(10, 1), [own, spot], 'and the next takes the overflow')
})

await t.test('of machines that cost nothing, it takes the least that will do', async (t) => {
  const scene = new Scene({ offerings: SIZES.map((size) => ({ ...size, pricePerHour: 0 })) })
  scene.pods('web', 1)
  t.strictSame(scene.wouldBuy('type'), ['small'])
})

await t.test('with few machines allowed, it buys those that hold every pod, though smaller are cheaper', async (t) => {
  const scene = new Scene({ max: 2, offerings: [offering('small', 1), offering('large', 4, { pricePerHour: 8 })] })
  scene.pods('web', 8, { cpu: '1' })
  t.strictSame(scene.wouldBuy('type'), ['large', 'large'])
})

await t.test('it counts room that exists or is on its way, but not on a node that takes no pods', async (t) => {
  const tainted = (key: string) => ({ taints: [{ key, effect: 'NoSchedule' }] })
  for (const [node, ageMs, needed] of [
    [{}, 0, 0],
    [{ ready: 'False' }, 0, 0],
    [tainted('node.cloudprovider.kubernetes.io/uninitialized'), 60 * MINUTE, 0],
    [tainted('startup-taint.cluster-autoscaler.kubernetes.io/cni'), 0, 0],
    [{ unschedulable: true, metadata: { annotations: { 'slipway.io/opening': 'true' } } }, 0, 0],
    [tainted('startup-taint.cluster-autoscaler.kubernetes.io/cni'), 60 * MINUTE, 1],
    [tainted('status-taint.cluster-autoscaler.kubernetes.io/full'), 0, 1],
    [{ ready: 'False', since: Date.now() + 30 * MINUTE }, 60 * MINUTE, 1],
    [{ ready: 'Unknown' }, 0, 1],
    [{ unschedulable: true }, 0, 1],
  ]) {
    const scene = new Scene()
    scene.node('one', node)
    scene.pods('web', 1)
    await scene.clock.advance(ageMs)
    t.equal(scene.wouldBuy('type').length, needed, `${JSON.stringify(node)} after ${JSON.stringify(ageMs)} ms`)
  }
})

await t.test('a GPU machine is on its way until its device plugin runs', async (t) => {
  const scene = new Scene({ offerings: [offering('small', 1), offering('gpu', 4, { devices: { [GPU]: 1 } })] })
  scene.pods('train', 1, { containers: [{ resources: { limits: { [GPU]: '1' } } }] })
  t.strictSame(scene.wouldBuy('type'), ['gpu'])
  scene.node('gpu', { offered: scene.pool.state.offerings[1], room: { [GPU]: '0' } })
  t.strictSame(scene.wouldBuy('type'), [])
})

await t.test('it spreads a pool over its zones up to min, and stops at max', async (t) => {
  t.strictSame(new Scene({ min: 4, offerings: EVERYWHERE }).wouldBuy('zone'), [...ZONES, 'zone-a'])
  const scene = new Scene({ max: 2 })
  scene.machine('going', { phase: 'deleting', state: {} })
  scene.machine('never made', { phase: 'deleting' })
  scene.pods('web', 2, { cpu: '1' })
  t.match(scene.plan(), { purchases: { length: 1 }, unhelped: [{ reason: 'pool workers is at its max of 2' }] })
})

await t.test('it keeps to the cap on cost, and serves the highest priority first', async (t) => {
  const scene = new Scene({ offerings: [offering('small', 1, { pricePerHour: 0.1 })] }, { maxCostPerHour: 0.3 })
  scene.node('there', { unschedulable: true })
  scene.pods('batch', 2, { cpu: '1' })
  scene.pods('urgent', 2, { cpu: '900m', priority: 10 })
  const { purchases, unhelped } = scene.plan()
  t.strictSame(
    purchases.map(({ pods }) => pods[0].badge.labels.app),
    ['urgent', 'urgent'],
  )
  t.match(unhelped, [{ pods: { length: 2 }, reason: 'the cluster would cost more than its cap of 0.3 an hour' }])
})

await t.test('it keeps spare room, which real pods may take', async (t) => {
  const scene = new Scene({ offerings: SIZES, spare: { count: 1 } })
  scene.daemonSet('logs', { containers: [asking({ cpu: '100m' })] })
  t.strictSame(
    scene.buy().map(({ spec }) => spec.type),
    ['small'],
  )
  t.strictSame(scene.wouldBuy('type'), [])
  scene.pods('web', 1)
  t.match(scene.plan().purchases, [{ need: 'spare' }])

  const sized = new Scene({ spare: { count: 3, size: { cpuMillis: 300, memoryBytes: 0 } } })
  sized.node('one')
  t.strictSame(sized.wouldBuy('type'), [])
  sized.pods('web', 1, { cpu: '200m', nodeName: 'one' })
  t.strictSame(sized.wouldBuy('type'), ['small'])
})

await t.test('it says why no machine can help', async (t) => {
  const scene = new Scene({ offerings: SIZES, taints: [{ key: 'gpu', effect: 'NoSchedule' }] })
  const delayed = { annotations: { 'cluster-autoscaler.kubernetes.io/pod-scale-up-delay': '1m30s' } }
  scene.pods('plain', 1)
  scene.pods('orphan', 1, { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'absent' } }] })
  scene.pods('patient', 1, { metadata: { ...delayed, creationTimestamp: new Date(scene.clock.now()).toISOString() } })
  scene.pods('expendable', 1, { priority: -11 })
  const reasons = () => scene.plan().unhelped.map(({ reason, pods }) => `${pods.length}: ${reason}`)
  const [orphan, tainted] = [
    '1: its claim default/absent does not exist, or is being deleted',
    'each of 2 types of pool workers has the untolerated taint gpu',
  ]
  t.strictSame(reasons(), [orphan, '1: its pod-scale-up-delay is not over', `1: ${tainted}`])
  await scene.clock.advance(1.5 * MINUTE)
  t.strictSame(reasons(), [orphan, `2: ${tainted}`])
})

await t.test('a nomination is believed for a minute, or while the pods that it preempted are ending', async (t) => {
  for (const [metadata, needed] of [
    [{}, 1],
    [{ deletionTimestamp: new Date(Date.now() + 5 * MINUTE).toISOString() }, 0],
    [{ deletionTimestamp: '2020-01-01T00:00:00Z' }, 1],
  ]) {
    const scene = new Scene()
    scene.node('one')
    scene.pods('victim', 1, { cpu: '1', nodeName: 'one', metadata })
    scene.pods('web', 1, { status: { nominatedNodeName: 'one' } })
    t.strictSame(scene.wouldBuy('type'), [])
    await scene.clock.advance(MINUTE)
    t.equal(scene.wouldBuy('type').length, needed)
  }
})

await t.test('the pods of a deleted Node get a machine before they are evicted', async (t) => {
  const scene = new Scene()
  scene.node('going', { metadata: { deletionTimestamp: '2020-01-01T00:00:00Z' } })
  scene.pods('web', 1, { nodeName: 'going' })
  scene.pods('bare', 1, { cpu: '1', nodeName: 'going', metadata: { ownerReferences: [] } })
  t.equal(scene.buy().length, 1)
  scene.cluster.pods.delete('default/web-going-0')
  scene.pods('web', 1)
  t.strictSame(scene.wouldBuy('type'), [], 'and no other afterwards')
})

await t.test('pods that differ only in labels that no rule reads are one group', async (t) => {
  const scene = new Scene()
  for (const index of ['0', '1', '2']) scene.pods(`job${index}`, 1, { metadata: { labels: { index, app: 'job' } } })
  t.equal(scene.survey().pending.length, 1)
  scene.pods('shy', 1, {
    affinity: {
      podAntiAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: [
          { topologyKey: ZONE, labelSelector: { matchLabels: { index: '1' } } },
        ],
      },
    },
  })
  t.equal(scene.survey().pending.length, 4)
})

await t.test('a batch waits longer the more pods it has, but not for ever', async (t) => {
  const endOf = (times: number[]) => times.reduce((batch, time) => (batch.add(time), batch), new Batch(0)).endsAt
  t.equal(endOf([0]), 100)
  t.equal(endOf(Array(1000).fill(2000)), 2400)
  t.equal(endOf([0, 4950]), 5000)
})

await t.test('a large plan costs little more than any could', async (t) => {
  for (const seed of [1, 2, 3]) {
    const random = dice(seed)
    const offerings = catalogue(400, random)
    const scene = new Scene({ offerings, max: 1000 })
    for (const { app, count, spec } of applications({ pods: 5000, shapes: 100, ruled: false }, random))
      scene.pods(app, count, spec)
    const ratio = costOf(scene.plan().purchases) / lowerBound(offerings, scene.cluster.pods.all())
    t.ok(ratio >= 1 && ratio < 1.08, `seed ${seed}: ${ratio}`)
  }
})

await t.test(
  'any plan fits its machines, keeps to its limits, and leaves nothing to buy once it is ordered',
  async (t) => {
    const rules = [() => ({}), apartFrom, (app: string) => spreadOver(ZONE, app), (app: string) => apartFrom(app, ZONE)]
    const group = fc.record({
      count: fc.integer({ min: 1, max: 12 }),
      millis: fc.integer({ min: 50, max: 4500 }),
      rule: fc.nat(3),
    })
    const holds = (groups, max: number, maxCostPerHour: number) => {
      const scene = new Scene({ offerings: EVERYWHERE, max }, { maxCostPerHour })
      for (const [index, { count, millis, rule }] of groups.entries()) {
        scene.pods(`app${index}`, count, { cpu: `${millis}m`, ...rules[rule](`app${index}`) })
      }
      const { purchases, unhelped } = scene.plan()
      scene.buy()
      const load = (pods) => pods.reduce((sum, { shape }) => sum + shape.requests.cpu, 0)
      const accounted = [...purchases, ...unhelped].flatMap(({ pods }) => pods)
      return (
        purchases.length <= max &&
        scene.survey().cost.perHour <= maxCostPerHour &&
        purchases.every(
          ({ template, pods }) => pods.length > 0 && load(pods) <= template.offering.allocatable.cpuMillis,
        ) &&
        new Set(accounted).size === scene.cluster.pods.all().length &&
        accounted.length === scene.cluster.pods.all().length &&
        scene.plan().purchases.length === 0
      )
    }
    const property = fc.property(fc.array(group, { maxLength: 6 }), fc.nat(60), fc.nat(150), holds)
    t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 300 }))
  },
)
