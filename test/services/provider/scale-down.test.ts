import fc from 'fast-check'
import t from 'tap'
import { MaintenanceWindow } from '../../../plugins/core/operations/scaling.ts'
import { budgetFor, isMaintenanceTime } from '../../../services/provider/autoscaler/disruption.ts'
import { planScaleDown } from '../../../services/provider/autoscaler/plan-scale-down.ts'
import { findSurplus } from '../../../services/provider/autoscaler/plan-surplus.ts'
import { MINUTE } from '../../../services/provider/runtime/clock.ts'
import { offering } from '../../support/memory-ledger.ts'
import { apartFrom, beside, HOSTNAME, spreadOver, ZONE } from '../../support/workloads.ts'
import { annotated, CALM, heldBy, nodeOf, podOf, Scene } from './fixtures.ts'

const PINNED = annotated('karpenter.sh/do-not-disrupt', 'true')
const [SMALL, LARGE] = [offering('small', 1), offering('large', 4, { pricePerHour: 3 })]

function plan(scene: Scene, constraints = {}) {
  const never = () => undefined
  return planScaleDown(scene.survey(), {
    ...CALM,
    consolidate: true,
    isOnTrial: never,
    resistsReplacing: never,
    unneededSince: never,
    ...constraints,
  }).moves
}

const moves = (scene: Scene, constraints = {}) =>
  plan(scene, constraints).map(({ kind, nodes, template, isHeld }) =>
    [isHeld && 'held:', kind, ...nodes.map(({ node }) => node.name), template && `by ${template.id}`]
      .filter(Boolean)
      .join(' '),
  )

await t.test('a node goes when its pods fit elsewhere, and nothing pins it', async (t) => {
  const goes = ['remove light']
  const ago = (minutes: number) => new Date(CALM.now - minutes * MINUTE).toISOString()
  const scratch = { volumes: [{ name: 'scratch', emptyDir: {} }] }
  const safe = (value: string) => annotated('cluster-autoscaler.kubernetes.io/safe-to-evict', value)
  const forAnHour = (minutes: number) => ({
    ...annotated('karpenter.sh/do-not-disrupt', '1h'),
    status: { startTime: ago(minutes) },
  })
  const system = (minutes: number) => ({ metadata: { namespace: 'kube-system', creationTimestamp: ago(minutes) } })
  const budget = (disruptionsAllowed: number) => ({ budgetsIn: () => [{ selector: {}, disruptionsAllowed }] })
  const cases = {
    'a plain pod': { goes },
    'a pod that is safe to evict': { goes, pod: { ...scratch, ...safe('true') } },
    'a pod that fits nowhere else': { pod: { cpu: '450m' } },
    'a pod that shuns the other node': { pod: apartFrom('big') },
    'a pod that seeks a pod on the other node': { goes, pod: beside('big') },
    'a pod with local data': { pod: scratch },
    'a pod with no controller': { pod: { metadata: { ownerReferences: [] } } },
    'a pod with a resource claim': { pod: { resourceClaims: [{}] } },
    "Karpenter's opt-out": { pod: PINNED },
    "Karpenter's opt-out, for a time": { pod: forAnHour(59) },
    "Karpenter's opt-out, run out": { goes, pod: forAnHour(61) },
    "Cluster Autoscaler's opt-out": { pod: safe('false') },
    'a pod that is to finish': { pod: safe('on-completion') },
    'a new system pod': { pod: system(59) },
    'a new system pod with a budget': { goes, pod: system(59), constraints: budget(1) },
    'an old system pod': { goes, pod: system(61) },
    "the node's opt-out": { node: annotated('cluster-autoscaler.kubernetes.io/scale-down-disabled', 'true') },
    "the node's opt-out, for Karpenter": { node: PINNED },
    'a spent budget': { goes: ['held: remove light'], constraints: budget(0) },
    'a host-bound volume': { constraints: { hostVolumes: [heldBy('light')] } },
    'a host-bound volume that names no node': {
      pod: { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] },
      constraints: { hostVolumes: [{ name: 'precious', claim: { namespace: 'default', name: 'data' } }] },
    },
    'the same, of an expendable pod': {
      pod: { priority: -11, volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] },
      constraints: { hostVolumes: [{ name: 'precious', claim: { namespace: 'default', name: 'data' } }] },
    },
    'no consolidation': { constraints: { consolidate: false } },
    "the pool's min": { pool: { min: 2 } },
    "the pool's spare": { pool: { spare: { count: 1, size: { cpuMillis: 500, memoryBytes: 0 } } } },
  }
  for (const [name, { goes = [], pod, node, constraints, pool }] of Object.entries(cases)) {
    const scene = new Scene(pool)
    scene.node('busy', PINNED)
    scene.node('light', node)
    scene.pods('big', 1, { cpu: '600m', nodeName: 'busy' })
    scene.pods('small', 1, { nodeName: 'light', ...pod })
    t.strictSame(moves(scene, constraints), goes, name)
  }
})

await t.test('a spread is neither broken nor met by giving up a zone', async (t) => {
  for (const key of [ZONE, HOSTNAME]) {
    const offerings = [SMALL, { ...SMALL, zone: 'zone-b' }]
    const scene = new Scene({ offerings })
    for (const offered of offerings) {
      scene.node(offered.zone, { offered })
      scene.pods('web', 1, { nodeName: offered.zone, ...spreadOver(key, 'web') })
    }
    t.strictSame(moves(scene), [], key)
  }
})

await t.test('room is promised only once', async (t) => {
  const scene = new Scene()
  for (const nodeName of ['a', 'b']) {
    scene.node(nodeName)
    scene.pods(nodeName, 1, { cpu: '400m', nodeName })
  }
  t.equal(moves(scene).length, 1, "of two nodes that could take each other's pods")
  scene.pods('waiting', 1, { cpu: '500m' })
  t.strictSame(moves(scene), [], 'nor when a waiting pod needs it')
})

await t.test('a machine on its way does not stand in for one that serves', async (t) => {
  const scene = new Scene({ min: 1 })
  scene.node('serving')
  scene.machine('coming')
  t.strictSame(moves(scene), [])
})

await t.test('of two nodes that would each do, the dearer goes, and before that the one of lower weight', async (t) => {
  for (const [weight, goes] of [
    [0, 'remove own'],
    [10, 'remove rented'],
  ]) {
    const scene = new Scene({ offerings: [{ ...SMALL, pricePerHour: 1.05 }], weight })
    scene.node('own')
    scene.node('rented', { pool: scene.addPool('cloud') })
    for (const nodeName of ['own', 'rented']) scene.pods('web', 1, { nodeName })
    t.strictSame(moves(scene), [goes])
  }
})

await t.test('a node is replaced by a cheaper one, when that is allowed and worth it', async (t) => {
  const cases = {
    'a smaller type': { goes: ['replace big by workers/small/zone-a'] },
    'at the min': { goes: ['replace big by workers/small/zone-a'], pool: { min: 1 } },
    'at the max, where the two could not overlap': { pool: { max: 1 } },
    'at the cap on cost': { cluster: { maxCostPerHour: 3.5 } },
    'a replacement that has just come to nothing': { constraints: { resistsReplacing: () => true } },
    'a saving of under a tenth': { pool: { offerings: [LARGE, { ...SMALL, pricePerHour: 2.8 }] } },
    'a pod that the smaller would not hold': { pod: { cpu: '2' } },
    'a pod that selects the type': { pod: { nodeSelector: { 'node.kubernetes.io/instance-type': 'large' } } },
    'the spot market': {
      goes: ['replace big by workers/large/zone-a/spot'],
      pool: { offerings: [LARGE, { ...LARGE, spot: true, pricePerHour: 1 }] },
    },
  }
  for (const [name, { goes = [], pool, cluster, pod, constraints }] of Object.entries(cases)) {
    const scene = new Scene({ offerings: [LARGE, SMALL], ...pool }, cluster)
    scene.node('big')
    scene.pods('web', 1, { nodeName: 'big', ...pod })
    t.strictSame(moves(scene, constraints), goes, name)
  }
})

await t.test('several nodes are replaced by one, which has to be there before any of them goes', async (t) => {
  const scene = new Scene({ offerings: [SMALL, LARGE] })
  const replaces = ['a', 'b', 'c', 'd', 'e']
  for (const nodeName of replaces) {
    scene.node(nodeName)
    scene.pods('web', 1, { cpu: '700m', nodeName })
  }
  t.strictSame(moves(scene), ['replace a b c d e by workers/large/zone-a'])
  const successor = { offered: LARGE, purpose: { seats: {}, replaces } }
  scene.machine('new', successor)
  t.strictSame(moves(scene), [])
  scene.node('new', { ...successor, since: scene.clock.now() })
  t.strictSame(
    moves(scene),
    replaces.map((name) => `hand over ${name}`),
  )

  for (const nodeName of replaces) scene.pods('pinned', 1, { nodeName, ...PINNED })
  t.strictSame(moves(scene), ['remove new'], 'and is given back if they can no longer go')
})

await t.test('whatever scale-down plans, scale-up finds room for the pods without buying more', async (t) => {
  const holds = (loads: number[]) => {
    const scene = new Scene({ offerings: [LARGE, SMALL] })
    for (const [index, count] of loads.entries()) {
      scene.node(`node-${index}`)
      scene.pods('web', count, { cpu: '450m', nodeName: `node-${index}` })
    }
    const before = scene.survey().cost.perHour
    const planned = plan(scene)
    for (const [index, { nodes, template }] of planned.entries()) {
      if (template) scene.node(`new-${index}`, { offered: template.offering })
      for (const { node, workload } of nodes) {
        scene.ledger.rows.delete(node.name)
        scene.cluster.nodes.delete(node.name)
        for (const { name } of workload) scene.cluster.pods.put(podOf(name, { cpu: '450m' }))
      }
    }
    return scene.plan().purchases.length === 0 && (planned.length === 0 || scene.survey().cost.perHour < before)
  }
  t.doesNotThrow(() => fc.assert(fc.property(fc.array(fc.nat(8), { maxLength: 12 }), holds), { seed: 1, numRuns: 200 }))
})

await t.test('a disruption budget', async (t) => {
  const budgets = [undefined, { percent: 50 }, { percent: 0 }, { nodes: 2 }]
  t.strictSame(
    budgets.map((disruptionBudget) => budgetFor({ disruptionBudget }, 11)),
    [2, 6, 0, 2],
  )
})

await t.test('a maintenance window follows the clock on the wall', async (t) => {
  const cases = {
    // A Saturday in winter and one in summer.
    'Sat 02:00-04:00 Europe/Berlin': {
      open: ['01-05T01:00', '01-05T02:59', '07-06T00:00'],
      shut: ['01-05T00:59', '01-05T03:00', '07-06T02:00', '01-06T01:00'],
    },
    'Sun 23:00-01:00': { open: ['01-06T23:00', '01-07T00:59'], shut: ['01-06T00:30', '01-07T01:00'] },
    'Sat,Sun 00:00-24:00': { open: ['01-05T00:00', '01-06T23:59'], shut: ['01-04T23:59', '01-07T00:00'] },
  }
  for (const [text, { open, shut }] of Object.entries(cases)) {
    const isOpen = (time: string) =>
      isMaintenanceTime({ maintenanceWindows: [MaintenanceWindow.parse(text)] }, Date.parse(`2030-${time}Z`))
    t.strictSame([...open, ...shut].filter(isOpen), open, text)
  }
})

await t.test('a surplus is taken from the machines that are least missed', async (t) => {
  const member = (name: string, node, pods = [], phase = 'ready') => ({
    machine: { key: name, name, phase, createdAt: '', spec: {} },
    node,
    pods,
  })
  const members = [
    member('pinned', nodeOf('pinned'), [podOf('job', PINNED)]),
    member('holder', nodeOf('holder')),
    member('busy', nodeOf('busy'), [podOf('bare', { metadata: { ownerReferences: [] } })]),
    member('empty', nodeOf('empty')),
    member('silent', nodeOf('silent', { ready: 'Unknown' })),
    member('coming', undefined, [], 'pending'),
    member('failed', nodeOf('failed'), [], 'failed'),
    member('going', undefined, [], 'deleting'),
  ]
  const above = (max: number) => {
    const { going, kept } = findSurplus(members, max, { ...CALM, hostVolumes: [heldBy('holder')] })
    return [going.map(({ machine }) => machine.name).join(' '), kept.map(({ node }) => node.name).join(' ')]
  }
  t.strictSame(above(6), ['failed', ''])
  t.strictSame(above(3), ['failed coming silent empty', ''])
  t.strictSame(above(0), ['failed coming silent empty busy', 'pinned holder'])
  members[3].machine.spec = { purpose: { isUpgrade: true, replaces: ['busy'] } }
  t.strictSame(above(5), ['failed', ''], "an upgrade's successor is not counted beside its forerunner")
})
