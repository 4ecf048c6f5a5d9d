// Where pods may go. `test/e2e/provider/packer.test.ts` holds the same rules to the real scheduler.
import t from 'tap'
import { CLAIM, CSI_NODE, VOLUME } from '../../../services/provider/model/storage.ts'
import { NAMESPACE } from '../../../services/provider/model/workloads.ts'
import { offering } from '../../support/memory-ledger.ts'
import { apartFrom, beside, HOSTNAME, spreadOver, ZONE, ZONES } from '../../support/workloads.ts'
import { Scene } from './fixtures.ts'

const [A, B, C] = ZONES
const everywhere = (type: string, cpus: number, rest = {}) =>
  ZONES.map((zone) => offering(type, cpus, { zone, ...rest }))
const SMALL = everywhere('small', 1)
const BOTH = [...SMALL, ...everywhere('large', 4, { pricePerHour: 3 })]

/** For each machine, its zone and how many pods it is for. */
const loads = (scene: Scene) =>
  scene
    .plan()
    .purchases.map(({ template, pods }) => `${template.offering.zone} ${pods.length}`)
    .sort()

function withVolume(scene: Scene, name: string, zone: string, { key = ZONE, driver = 'csi.slipway.io' } = {}) {
  const nodeAffinity = {
    required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'In', values: [zone] }] }] },
  }
  scene.cluster.volumes.put(VOLUME.trim({ metadata: { name }, spec: { csi: { driver }, nodeAffinity } }))
  scene.cluster.claims.put(CLAIM.trim({ metadata: { name, namespace: 'default' }, spec: { volumeName: name } }))
  return { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: name } }] }
}

await t.test('three pods, under each rule', async (t) => {
  const cases = {
    'apart by host': [apartFrom('db'), [`${A} 1`, `${B} 1`, `${C} 1`]],
    'a host port': [{ containers: [{ ports: [{ containerPort: 80, hostPort: 80 }] }] }, [`${A} 1`, `${B} 1`, `${C} 1`]],
    'a node selector': [{ nodeSelector: { [ZONE]: B } }, [`${B} 3`]],
    'spread over hosts': [spreadOver(HOSTNAME, 'db', 2), [`${A} 2`, `${B} 1`]],
    'spread over zones': [spreadOver(ZONE, 'db'), [`${A} 1`, `${B} 1`, `${C} 1`]],
    'spread over the zones that a selector leaves': [
      { ...spreadOver(ZONE, 'db'), nodeSelector: { [ZONE]: B } },
      [`${B} 3`],
    ],
    'a spread that is only preferred': [spreadOver(ZONE, 'db', 1, { whenUnsatisfiable: 'ScheduleAnyway' }), [`${A} 3`]],
    'a spread of other pods': [spreadOver(ZONE, 'other'), [`${A} 3`]],
    'together in a zone': [{ ...beside('db', ZONE), cpu: '1' }, [`${A} 1`, `${A} 1`, `${A} 1`]],
    'beside a pod that does not exist': [beside('absent'), []],
  }
  for (const [name, [options, expected]] of Object.entries(cases)) {
    const scene = new Scene({ offerings: SMALL })
    scene.pods('db', 3, options)
    t.strictSame(loads(scene), expected, name)
  }
})

await t.test('anti-affinity over zones leaves the fourth pod, and says why', async (t) => {
  const scene = new Scene({ offerings: SMALL })
  scene.pods('db', 4, apartFrom('db', ZONE))
  t.match(scene.plan().unhelped, [
    { pods: { length: 1 }, reason: 'small of pool workers is ruled out by pod anti-affinity' },
  ])
})

await t.test("a running pod's anti-affinity binds newcomers, in the namespaces that it selects", async (t) => {
  const zoneFor = (team: string) => {
    const scene = new Scene({ offerings: SMALL.slice(0, 2) })
    const term = { topologyKey: ZONE, labelSelector: {}, namespaceSelector: { matchLabels: { team: 'red' } } }
    scene.cluster.namespaces.put(NAMESPACE.trim({ metadata: { name: 'other', labels: { team } } }))
    scene.node('one')
    scene.pods('hermit', 1, {
      nodeName: 'one',
      affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } },
    })
    scene.pods('web', 1, { metadata: { namespace: 'other' } })
    return loads(scene)
  }
  t.strictSame([zoneFor('red'), zoneFor('blue')], [[`${B} 1`], []])
})

await t.test('a spread over zones still fills large machines', async (t) => {
  const scene = new Scene({ offerings: BOTH })
  scene.pods('web', 12, { cpu: '1', ...spreadOver(ZONE, 'web') })
  t.strictSame(loads(scene), [`${A} 4`, `${B} 4`, `${C} 4`])
})

await t.test('a spread uses the room that exists, and buys only in the zones that lack it', async (t) => {
  const scene = new Scene({ offerings: BOTH })
  scene.node('roomy', { offered: BOTH[3] })
  scene.pods('web', 12, { cpu: '1', ...spreadOver(ZONE, 'web') })
  t.strictSame(loads(scene), [`${B} 4`, `${C} 4`])
})

await t.test('a zone that cannot grow holds a spread back, so nothing is bought that would stand empty', async (t) => {
  const scene = new Scene({ offerings: SMALL.slice(0, 2) })
  const full = scene.addPool('full', { offerings: SMALL.slice(2), max: 1 })
  scene.node('full', { pool: full })
  scene.pods('web', 1, { cpu: '1', nodeName: 'full' })
  scene.pods('web', 9, { cpu: '1', ...spreadOver(ZONE, 'web') })
  t.strictSame(loads(scene), [`${A} 1`, `${A} 1`, `${B} 1`, `${B} 1`])

  const limited = new Scene({ offerings: SMALL, max: 4 })
  limited.pods('web', 30, { cpu: '1', ...spreadOver(ZONE, 'web') })
  t.strictSame(loads(limited), [`${A} 1`, `${A} 1`, `${B} 1`, `${C} 1`], "and a pool's max cuts the zones evenly")
})

await t.test('a spread over hosts fills new machines as far as the emptiest node allows', async (t) => {
  const scene = new Scene({ offerings: [offering('tiny', 0.2, { pricePerHour: 0.1 }), offering('small', 1)] })
  const spread = spreadOver(HOSTNAME, 'web')
  for (const nodeName of ['a', 'b']) {
    scene.node(nodeName, { offered: scene.pool.state.offerings[1] })
    scene.pods('web', 10, { nodeName, ...spread })
  }
  scene.ledger.rows.put({ ...scene.pool, spec: { ...scene.pool.spec, max: 5 } })
  scene.pods('web', 22, spread)
  t.strictSame(
    scene.wouldBuy('type'),
    ['small', 'small', 'small'],
    'and buys none so small that it would hold the others back',
  )
})

await t.test('with fewer zones than minDomains, each gets no more than the skew', async (t) => {
  const scene = new Scene({ offerings: SMALL })
  scene.pods('web', 9, spreadOver(ZONE, 'web', 2, { minDomains: 4 }))
  t.strictSame(loads(scene), [`${A} 2`, `${B} 2`, `${C} 2`])
})

await t.test("matchLabelKeys leaves an old revision's pods out of the count", async (t) => {
  const zones = (more: object) => {
    const scene = new Scene({ offerings: SMALL.slice(0, 2) })
    const revision = (hash: string) => ({
      metadata: { labels: { app: 'web', hash } },
      ...spreadOver(ZONE, 'web', 1, more),
    })
    scene.node('one')
    scene.pods('old', 2, { cpu: '500m', nodeName: 'one', ...revision('old') })
    scene.pods('new', 2, { cpu: '1', ...revision('new') })
    return scene.wouldBuy('zone').sort((a, b) => a.localeCompare(b))
  }
  t.strictSame(
    [zones({}), zones({ matchLabelKeys: ['hash'] })],
    [
      [B, B],
      [A, B],
    ],
  )
})

await t.test('pods that must share a host get one that holds them all', async (t) => {
  const together = new Scene({ offerings: [offering('small', 1), offering('large', 4, { pricePerHour: 9 })] })
  together.pods('ring', 3, { cpu: '1', ...beside('ring') })
  t.strictSame(loads(together), [`${A} 3`])

  const followed = new Scene({ offerings: [offering('small', 1), offering('medium', 2, { pricePerHour: 9 })] })
  followed.pods('db', 2, { cpu: '1' })
  followed.pods('cache', 2, { cpu: '1', ...beside('db') })
  t.strictSame(loads(followed), [`${A} 2`, `${A} 2`])
})

await t.test("a pool grows from zero in a volume's zone, also under its driver's own label", async (t) => {
  for (const options of [{}, { key: 'topology.ebs.csi.aws.com/zone', driver: 'ebs.csi.aws.com' }]) {
    const scene = new Scene({ offerings: SMALL })
    scene.pods('db', 1, withVolume(scene, 'data', C, options))
    t.strictSame(loads(scene), [`${C} 1`])
  }
})

await t.test('attach limits: ours from the offering, and any other from a node of the type', async (t) => {
  const ours = new Scene({ offerings: SMALL })
  for (let index = 0; index < 5; index++) ours.pods(`db${index}`, 1, withVolume(ours, `data${index}`, A))
  t.strictSame(loads(ours), [`${A} 1`, `${A} 4`])

  const theirs = new Scene({ offerings: SMALL })
  theirs.node('one', { unschedulable: true })
  theirs.cluster.csiNodes.put(
    CSI_NODE.trim({ metadata: { name: 'one' }, spec: { drivers: [{ name: 'nas', allocatable: { count: 2 } }] } }),
  )
  for (let index = 0; index < 3; index++)
    theirs.pods(`db${index}`, 1, withVolume(theirs, `data${index}`, A, { driver: 'nas' }))
  t.strictSame(loads(theirs), [`${A} 1`, `${A} 2`])
})

await t.test('a StatefulSet whose volumes pin it to zones is packed under its spread', async (t) => {
  const scene = new Scene({ offerings: BOTH })
  for (let index = 0; index < 12; index++) {
    const volume = withVolume(scene, `data${index}`, ZONES[index % 3])
    scene.pods(`db${index}`, 1, { cpu: '1', metadata: { labels: { app: 'db' } }, ...spreadOver(ZONE, 'db'), ...volume })
  }
  t.strictSame(loads(scene), [`${A} 4`, `${B} 4`, `${C} 4`])
})

await t.test('pods per node', async (t) => {
  const scene = new Scene({
    offerings: [offering('small', 1, { allocatable: { cpuMillis: 1000, memoryBytes: 1, pods: 3 } })],
  })
  scene.daemonSet('logs')
  scene.pods('web', 3, { containers: [{}] })
  t.strictSame(loads(scene), [`${A} 1`, `${A} 2`])
})
