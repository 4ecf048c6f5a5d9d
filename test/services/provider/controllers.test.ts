// Controllers on a cluster that is filled by hand.
import { Readable } from 'node:stream'
import t from 'tap'
import { discourage } from '../../../services/provider/autoscaler/discourage.ts'
import { RetirementController } from '../../../services/provider/autoscaler/retirement.ts'
import { SurplusController } from '../../../services/provider/autoscaler/surplus.ts'
import { UsherController } from '../../../services/provider/autoscaler/usher.ts'
import { KubeClient } from '../../../services/provider/kube/client.ts'
import { BalancerController } from '../../../services/provider/load-balancers/controller.ts'
import { SERVICE } from '../../../services/provider/model/service.ts'
import { CANDIDATE_TAINT, LEAVING_TAINT, MACHINE_FINALIZER } from '../../../services/provider/names.ts'
import { bury } from '../../../services/provider/nodes/burial.ts'
import { SECOND } from '../../../services/provider/runtime/clock.ts'
import { nodeOf, Scene, silent } from './fixtures.ts'

/** `answer` gives the API server's status and body for a call. */
function contextOf(scene: Scene, answer = (_call) => [200, {}]) {
  const [calls, released, warnings] = [[], [], []]
  const { signal } = new AbortController()
  async function send(call) {
    calls.push(`${call.method} ${call.path}`)
    const [statusCode, body] = answer(call)
    const headers = { 'content-type': 'application/json' }
    return Object.assign(Readable.from([JSON.stringify(body)]), { statusCode, headers })
  }
  Object.assign(scene.ledger, { assertCurrent() {}, release: async ({ name }) => released.push(name) })
  const events = { normal() {}, warning: ({ name }, reason, message) => warnings.push(`${name} ${reason}: ${message}`) }
  const kube = new KubeClient({ send }, signal)
  const { cluster, ledger, clock } = scene
  return {
    cluster,
    ledger,
    clock,
    kube,
    events,
    report: { decide() {} },
    log: silent,
    signal,
    calls,
    released,
    warnings,
  }
}

await t.test(
  "a surplus machine goes though a stranger's Node has its name, but not if it has just joined",
  async (t) => {
    const scene = new Scene({ max: 0 })
    scene.machine('reused', { phase: 'ready', state: { providerId: 'test://reused' } })
    scene.cluster.nodes.put(nodeOf('reused', { providerID: 'other://dead', metadata: { resourceVersion: '1' } }))
    const onServer = (resourceVersion: string) => contextOf(scene, () => [200, { metadata: { resourceVersion } }])

    const changed = onServer('2')
    await t.rejects(new SurplusController(changed, scene.surveyor).reconcile(), { name: 'Outdated' })
    const same = onServer('1')
    await new SurplusController(same, scene.surveyor).reconcile()
    t.strictSame([changed.released, same.released], [[], ['reused']])
  },
)

await t.test('a pod that cannot be evicted does not keep the others on a leaving node', async (t) => {
  const scene = new Scene()
  const taints = [{ key: LEAVING_TAINT, value: `${Math.floor(scene.clock.now() / SECOND) - 10}`, effect: 'NoSchedule' }]
  scene.node('one', { taints, metadata: { annotations: { 'slipway.io/removal': 'unneeded' } } })
  scene.pods('web', 3, { nodeName: 'one' })
  const answers = [
    [500, { message: 'It has two budgets.' }],
    [404, {}],
    [201, {}],
  ]
  const context = contextOf(scene, () => answers.shift())
  await new RetirementController(context).reconcile('one')
  t.equal(context.calls.length, 3)
  t.match(context.warnings, { length: 1, 0: /^web-one-0 EvictionFailed: .* It has two budgets/ })
})

await t.test("a dead node is put out of service though its pod's namespace takes no eviction", async (t) => {
  const scene = new Scene()
  const ownerReferences = [{ controller: true, kind: 'StatefulSet', uid: 'db' }]
  scene.pods('db', 1, { nodeName: 'dead', metadata: { ownerReferences, deletionTimestamp: '2030-01-01T00:00:00Z' } })
  const context = contextOf(scene, ({ method }) => [method === 'POST' ? 403 : 200, {}])
  await bury(nodeOf('dead', { ready: 'Unknown', metadata: { finalizers: [MACHINE_FINALIZER] } }), context)
  t.equal(context.calls.at(-1), 'PATCH /api/v1/nodes/dead')
})

await t.test("a later release's node keeps no other from being opened, or from losing its taint", async (t) => {
  const scene = new Scene()
  for (const [name, format] of Object.entries({ theirs: '2', ours: '1' })) {
    const annotations = { 'slipway.io/format': format, 'slipway.io/opening': 'true' }
    scene.node(name, { taints: [{ key: CANDIDATE_TAINT, effect: 'PreferNoSchedule' }], metadata: { annotations } })
  }
  const opening = contextOf(scene)
  await Promise.all([new UsherController(opening, scene.surveyor).reconcile(), scene.clock.advance(SECOND)])
  t.strictSame(opening.calls, ['PATCH /api/v1/nodes/ours'])

  const tainting = contextOf(scene)
  await discourage(
    scene.cluster.nodes.all().map((node) => ({ node, pool: 'workers' })),
    [],
    tainting,
  )
  t.strictSame(tainting.calls, ['PATCH /api/v1/nodes/ours'])
})

await t.test("a Service with no class follows a change to an attached cluster's default_balancer", async (t) => {
  const scene = new Scene({}, { attached: { isDefaultBalancer: false } })
  const metadata = { name: 'web', namespace: 'default', uid: 'web', finalizers: ['slipway.io/load-balancer'] }
  scene.cluster.services.put(SERVICE.trim({ metadata, spec: { type: 'LoadBalancer' } }))
  const context = contextOf(scene)
  const controller = new BalancerController(context)
  await controller.reconcile('web')
  t.strictSame(context.calls, ['PATCH /api/v1/namespaces/default/services/web/status'], 'it loses the finalizer')

  const due = new Set()
  controller.watch(due)
  due.clear()
  scene.ledger.rows.put({ ...scene.ledger.cluster(), spec: { attached: { isDefaultBalancer: true } } })
  t.strictSame([...due], ['web'])
})
