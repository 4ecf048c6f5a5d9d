import t from 'tap'
import { offering } from '../../support/memory-ledger.ts'
import { UNINITIALIZED } from './kubelets.ts'
import { budget, daemonSet, deployment, hostBoundVolume, pod } from './objects.ts'
import { eventually, stories } from './world.ts'

const story = await stories(t)
const isLeaving = ({ spec }) => spec.taints?.some(({ key }) => key === 'ToBeDeletedByClusterAutoscaler')

await story("a pool's first machine becomes a Node that takes pods", async (t, world) => {
  const { ledger } = world
  const taints = [{ key: 'team', value: 'blue', effect: 'NoSchedule' }]
  const foreign = { metadata: { name: 'foreign' }, spec: { taints: [{ key: UNINITIALIZED, effect: 'NoSchedule' }] } }
  await world.create('nodes', foreign)
  ledger.setPool('workers', { labels: { tier: 'web' }, taints })
  world.startProvider()

  const machine = await eventually(() => ledger.live('machine').find(({ state }) => state))
  const node = await world.when(
    'nodes',
    machine.name,
    ({ spec, status }) => spec.taints.length === 1 && status.addresses[1],
  )
  t.equal(node.spec.providerID, machine.state.providerId)
  t.strictSame(node.spec.taints, taints)
  t.has(node.metadata.labels, {
    'topology.kubernetes.io/zone': 'zone-a',
    'topology.kubernetes.io/region': 'here',
    'node.kubernetes.io/instance-type': 'small',
    'slipway.io/pool': 'workers',
    tier: 'web',
  })
  t.strictSame(node.status.addresses[0], { type: 'InternalIP', address: machine.state.privateAddress })
  t.has(ledger.live('route'), [{ parent: machine.key, spec: { cidr: node.spec.podCIDR }, phase: 'ready' }])
  t.match(await world.event('Synced', machine.name), machine.state.providerId)

  await world.create('pods', pod('web', { tolerations: [{ key: 'team', operator: 'Exists' }] }))
  await world.runningPods(1)
  t.equal(ledger.ever('machine').length, 1)
  const { metadata, spec } = await world.get('nodes', 'foreign')
  t.strictSame([metadata.finalizers, spec.taints[0].key], [undefined, UNINITIALIZED], "another's Node is left alone")
})

await story(
  'a Deployment that is too big gets machines, which go when it does',
  async (t, world) => {
    const { ledger } = world
    ledger.setPool('workers', { min: 1, max: 4 })
    world.startProvider()
    await world.readyNodes(1)
    await world.create('deployments', deployment('web', 3, { cpu: '700m' }))
    await world.runningPods(3)
    t.equal(ledger.ever('machine').length, 3)
    t.match(await world.event('TriggeredScaleUp', 'web'), /a small in zone-a/)

    await world.patch('deployments', 'web', { spec: { replicas: 5 } })
    t.match(await world.event('NotTriggerScaleUp', 'web'), /pool workers is at its max of 4/)
    await world.create('pods', pod('huge', { cpu: '8' }))
    t.match(await world.event('NotTriggerScaleUp', 'huge'), /small of pool workers has insufficient cpu/)

    await world.patch('deployments', 'web', { spec: { replicas: 0 } })
    await world.readyNodes(1)
    t.strictSame([ledger.ever('machine').length, ledger.live('machine').length, ledger.live('route').length], [4, 1, 1])
  },
  { scaleDownAfterMs: 1000 },
)

await story('a pool grows from zero by the type that fits beside its DaemonSets', async (t, world) => {
  const { ledger } = world
  ledger.setPool('w'.repeat(63), { min: 0, offerings: [offering('small', 1), offering('medium', 2)] })
  await world.create('daemonsets', daemonSet('logs', { cpu: '400m' }))
  await world.create('pods', pod('job', { cpu: '700m' }))
  world.startProvider()
  await world.runningPods(2)
  t.strictSame(
    ledger.ever('machine').map(({ spec }) => spec.type),
    ['medium'],
  )
})

await story('a deleted Node is drained within its budget, and replaced', async (t, world) => {
  const { ledger } = world
  ledger.setPool('workers')
  world.startProvider()
  await world.create('deployments', deployment('web', 1))
  await world.create('poddisruptionbudgets', budget('web', 1))
  await world.runningPods(1)
  const [first] = ledger.live('machine')
  await world.delete('nodes', first.name)
  await world.event('EvictionBlocked', 'web')
  t.equal(ledger.rows.get(first.key).phase, 'ready')

  await world.delete('poddisruptionbudgets', 'web')
  const [node] = await world.readyNodes(1)
  t.not(node.metadata.name, first.name)
  t.equal((await world.runningPods(1))[0].spec.nodeName, node.metadata.name)
  t.equal(ledger.rows.get(first.key).phase, 'deleted')
})

await story('a lowered max takes the emptiest machines away', async (t, world) => {
  const { ledger } = world
  ledger.setPool('workers', { min: 3 })
  world.startProvider()
  await world.readyNodes(3)
  await world.create('pods', pod('web'))
  const [{ spec }] = await world.runningPods(1)
  ledger.setPool('workers', { min: 1, max: 1 })
  t.equal((await world.readyNodes(1))[0].metadata.name, spec.nodeName)
  t.strictSame([ledger.ever('machine').length, ledger.live('machine').length], [3, 1])
})

await story('a removed pool is drained into another, but for a node that holds data', async (t, world) => {
  const { ledger } = world
  const old = ledger.setPool('old', { min: 2 })
  world.startProvider()
  await world.readyNodes(2)
  await world.create('deployments', deployment('web', 1, { volumes: [{ name: 'scratch', emptyDir: {} }] }))
  const [{ spec }] = await world.runningPods(1)
  const holder = ledger.live('machine').find(({ name }) => name !== spec.nodeName)
  await world.create('persistentvolumes', hostBoundVolume('precious', holder.name))
  await world.patch('nodes', holder.name, { spec: { unschedulable: true } })
  ledger.cloudAnswers(({ kind, parent, phase }) =>
    kind === 'machine' && parent === old.key && phase === 'pending' ? 'hang' : undefined,
  )
  ledger.setPool('old', { min: 3 })
  await eventually(() => ledger.live('machine').length === 3)

  ledger.setPool('new', { min: 0 })
  ledger.remove(old.key)
  t.match(await world.event('ScaleDownBlocked', holder.name), /holds the data of PersistentVolume precious/)
  await world.exactly(1, 'pods', ({ spec, status }) => spec.nodeName?.startsWith('new-') && status.phase === 'Running')
  await eventually(() => ledger.live('machine').length === 2)
  t.notOk(isLeaving(await world.get('nodes', holder.name)))
  t.equal(ledger.rows.get(old.key).phase, 'deleting')

  await world.delete('persistentvolumes', 'precious')
  await world.readyNodes(1)
  await eventually(() => ledger.rows.get(old.key).phase === 'deleted')
  t.equal(ledger.ever('machine').length, 4)
})

await story('a Node that registers anew gets a route to its new range', async (t, world) => {
  const { ledger } = world
  ledger.setPool('workers')
  const stop = world.startProvider()
  await world.readyNodes(1)
  await stop()
  const [machine] = ledger.live('machine')
  ledger.update(machine.key, { createdAt: '2020-01-01T00:00:00Z' })
  await world.patch('nodes', machine.name, { metadata: { finalizers: null } })
  await world.delete('nodes', machine.name)
  await world.kubelets.register(machine)

  world.startProvider()
  const [node] = await world.readyNodes(1)
  t.equal(node.metadata.name, machine.name, 'however old its machine is')
  t.strictSame(
    ledger.live('route').map(({ spec }) => spec.cidr),
    [node.spec.podCIDR],
  )
})
