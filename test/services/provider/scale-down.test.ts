import t from 'tap'
import { findUnneeded } from '../../../services/provider/autoscaler/plan-scale-down.ts'
import { findSurplus } from '../../../services/provider/autoscaler/plan-surplus.ts'
import { nextStep } from '../../../services/provider/autoscaler/retirement-steps.ts'
import { MINUTE } from '../../../services/provider/runtime/clock.ts'
import { nodeOf, podOf, Scene } from './fixtures.ts'

const annotated = (key: string, value: string) => ({ metadata: { annotations: { [key]: value } } })
const PINNED = annotated('karpenter.sh/do-not-disrupt', 'true')
const heldBy = (node: string) => ({
  name: 'precious',
  hostBound: true,
  nodeAffinity: [{ matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: [node] }] }],
})

function unneeded(scene: Scene, constraints = {}) {
  const never = () => undefined
  const none = { budgets: [], volumes: [], isRefused: never, isOnTrial: never, unneededSince: never }
  return findUnneeded(scene.survey(), { ...none, ...constraints }).map(({ node }) => node.name)
}

await t.test('a light node goes when its pods fit elsewhere, and nothing pins it', async (t) => {
  const spent = { namespace: 'default', selector: {}, disruptionsAllowed: 0 }
  const scratch = { volumes: [{ name: 'scratch', emptyDir: {} }] }
  const cases = {
    'a plain pod': { goes: true },
    'a pod that is safe to evict': {
      goes: true,
      pod: { ...scratch, ...annotated('cluster-autoscaler.kubernetes.io/safe-to-evict', 'true') },
    },
    'a pod that fits nowhere else': { pod: { cpu: '450m' } },
    'a pod with local data': { pod: scratch },
    'a pod with no controller': { pod: { metadata: { ownerReferences: [] } } },
    "Karpenter's opt-out": { pod: PINNED },
    "Cluster Autoscaler's opt-out": { pod: annotated('cluster-autoscaler.kubernetes.io/safe-to-evict', 'false') },
    'a rule that only the scheduler knows': {
      pod: { topologySpreadConstraints: [{ whenUnsatisfiable: 'DoNotSchedule' }] },
    },
    "the node's opt-out": { node: annotated('cluster-autoscaler.kubernetes.io/scale-down-disabled', 'true') },
    'a spent budget': { constraints: { budgets: [spent] } },
    'a host-bound volume': { constraints: { volumes: [heldBy('light')] } },
    'a host-bound volume that names no node': {
      pod: { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] },
      constraints: { volumes: [{ name: 'precious', hostBound: true, claim: { namespace: 'default', name: 'data' } }] },
    },
    "the pool's min": { pool: { min: 2 } },
  }
  for (const [name, { goes, pod, node, constraints, pool }] of Object.entries(cases)) {
    const scene = new Scene(pool)
    scene.node('busy')
    scene.node('light', node)
    scene.pods('big', 1, { cpu: '600m', nodeName: 'busy' })
    scene.pods('small', 1, { nodeName: 'light', ...pod })
    t.strictSame(unneeded(scene, constraints), goes ? ['light'] : [], name)
  }
})

await t.test('room is promised only once', async (t) => {
  const scene = new Scene()
  for (const nodeName of ['a', 'b']) {
    scene.node(nodeName)
    scene.pods(nodeName, 1, { cpu: '400m', nodeName })
  }
  t.equal(unneeded(scene).length, 1, "of two nodes that could take each other's pods")
  scene.pods('waiting', 1, { cpu: '500m' })
  t.strictSame(unneeded(scene), [], 'nor when a waiting pod needs it')
})

await t.test('a machine on its way does not stand in for one that serves', async (t) => {
  const scene = new Scene({ min: 1 })
  scene.node('serving')
  scene.machine('coming')
  t.strictSame(unneeded(scene), [])
})

await t.test('a surplus is taken from the machines that are least missed', async (t) => {
  const member = (name: string, node, pods = [], phase = 'ready') => ({
    machine: { name, phase, createdAt: '' },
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
    const { going, kept } = findSurplus(members, max, [heldBy('holder')])
    return [going.map(({ machine }) => machine.name).join(' '), kept.map(({ node }) => node.name).join(' ')]
  }
  t.strictSame(above(6), ['failed', ''])
  t.strictSame(above(3), ['failed coming silent empty', ''])
  t.strictSame(above(0), ['failed coming silent empty busy', 'pinned holder'])
})

await t.test('a retirement leaves the balancers, drains, detaches, and only then releases', async (t) => {
  const now = Date.now()
  const bare = { node: nodeOf('n'), machine: 'key', now, elapsedMs: MINUTE, standing: 'spare' }
  const step = (departure) => nextStep({ ...bare, pods: [], attachments: [], volumes: [], balancers: [], ...departure })
  const balancer = (phase: string, members: string[]) => [
    { name: 'web', phase, spec: { members: members.map((machine) => ({ machine })) } },
  ]
  const [pods, attachments] = [[podOf('web')], [{ volumeName: 'data' }]]
  const ending = (agoMs: number) => [
    podOf('web', { metadata: { deletionTimestamp: new Date(now - agoMs).toISOString() } }),
  ]

  t.strictSame(step({ pods, balancers: balancer('ready', ['key']) }), {
    action: 'wait',
    on: 'load balancer web',
    evict: [],
  })
  t.has(step({ pods, balancers: balancer('pending', []) }), { on: 'load balancer web' })
  t.has(step({ pods, attachments, balancers: balancer('ready', []) }), { evict: pods })
  t.strictSame(step({ pods: ending(0) }), { action: 'wait', on: 'pod default/web', evict: [] })
  t.has(step({ pods: ending(2 * MINUTE), attachments }), { on: 'volume data to detach' })
  t.has(step({ elapsedMs: 0 }), { on: 'the scheduler' })
  t.has(step({}), { action: 'release' })

  const overdue = { pods, elapsedMs: 11 * MINUTE }
  t.has(step(overdue), { action: 'undo', reason: 'it waited too long for pod default/web' })
  t.has(step({ standing: 'needed' }), { action: 'undo' })
  t.has(step({ ...overdue, standing: 'surplus' }), { action: 'wait' }, 'a budget holds for ever')
  const silent = nodeOf('n', { ready: 'Unknown' })
  t.has(step({ pods, node: silent, standing: 'surplus' }), { action: 'release' })
  t.has(step({ node: silent, standing: 'surplus', volumes: [heldBy('n')] }), { action: 'undo' })
  t.has(step({ node: { ...bare.node, deletedAt: now }, standing: 'needed', volumes: [heldBy('n')] }), {
    action: 'release',
  })
})
