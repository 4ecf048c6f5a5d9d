// Cluster Autoscaler's hooks, called as it calls them.
import { execFileSync } from 'node:child_process'
import protobuf from 'protobufjs'
import t, { type Test } from 'tap'
import { autoscalerClient, withoutPublished } from '../../support/autoscaler-client.ts'
import { offering } from '../../support/memory-ledger.ts'
import { freePorts } from '../../support/ports.ts'
import { ifChanged } from './kubelets.ts'
import { hostBoundVolume, pathOf, pod } from './objects.ts'
import { eventually, stories, type World } from './world.ts'

const story = await stories(t)
const [SMALL, GPU] = ['workers/small/zone-a', 'workers/gpu/zone-a']
const OFFERINGS = [offering('small', 1), offering('gpu', 4, { devices: { 'nvidia.com/gpu': 2 } })]

function identity() {
  const make =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=test -addext subjectAltName=IP:127.0.0.1'
  const [key, certificate] = execFileSync('openssl', make.split(' '), { stdio: 'pipe', encoding: 'utf8' }).split(
    /(?=-----BEGIN CERT)/,
  )
  return { 'tls.key': key, 'tls.crt': certificate }
}

const [ours, theirs] = [identity(), identity()]

async function serving(t: Test, world: World, pool = {}) {
  const [port] = await freePorts(1)
  const secret = {
    metadata: { name: 'slipway-autoscaler-server' },
    stringData: { ...ours, 'ca.crt': theirs['tls.crt'] },
  }
  await world.plane.call('POST', pathOf('secrets', 'kube-system'), secret).catch(ifChanged)
  world.ledger.setCluster({ externalAutoscaler: { host: '127.0.0.1', port }, scaleDownAfterMs: 0 })
  world.ledger.setPool('workers', { min: 1, max: 3, offerings: OFFERINGS, ...pool })
  world.startProvider()
  await eventually(() => world.logged.some((line) => line.includes('Serving Cluster Autoscaler')))
  const connect = (own: object) => {
    const files = Object.entries({ ...own, 'ca.crt': ours['tls.crt'] }).map(([name, text]) => [name, Buffer.from(text)])
    const { call, close } = autoscalerClient(`127.0.0.1:${port}`, Object.fromEntries(files))
    t.teardown(close)
    return call
  }
  await eventually(async () => (await world.list('nodes'))[0].spec.providerID)
  return { call: connect(theirs), connect }
}

await story('it grows and shrinks a group, while our own autoscaler keeps out', async (t, world) => {
  const { ledger } = world
  const { call } = await serving(t, world)
  const size = async (id: string) => (await call('NodeGroupTargetSize', { id })).targetSize
  await call('Refresh')
  t.has((await call('NodeGroups')).nodeGroups, [
    { id: GPU, minSize: 0, maxSize: 2 },
    { id: SMALL, minSize: 1, maxSize: 3 },
  ])
  await world.create('pods', pod('huge', { cpu: '3', nodeSelector: { 'slipway.io/pool': 'workers' } }))
  t.match(await eventually(async () => (await world.reported('pending'))[0]), {
    reason: 'scaling is left to Cluster Autoscaler',
  })

  await t.rejects(call('NodeGroupIncreaseSize', { id: SMALL, delta: 3 }), /RESOURCE_EXHAUSTED.*at its max of 3/)
  await call('NodeGroupIncreaseSize', { id: SMALL, delta: 2 })
  t.equal(await size(SMALL), 3)
  const nodes = (await world.readyNodes(3)).map(({ metadata, spec }) => ({
    name: metadata.name,
    providerID: spec.providerID,
  }))
  const { instances } = await call('NodeGroupNodes', { id: SMALL })
  t.strictSame(
    new Set(instances.map(({ id, status }) => `${id} ${status.instanceState}`)),
    new Set(nodes.map(({ providerID }) => `${providerID} instanceRunning`)),
  )
  t.equal((await call('NodeGroupForNode', { node: nodes[0] })).nodeGroup.id, SMALL)
  t.equal((await call('NodeGroupForNode', { node: { ...nodes[0], providerID: 'other://1' } })).nodeGroup.id, '')

  await t.rejects(call('NodeGroupDecreaseTargetSize', { id: SMALL, delta: -1 }), /Only 0 machines/)
  await t.rejects(call('NodeGroupDeleteNodes', { id: GPU, nodes: nodes.slice(0, 1) }), /is not in workers.gpu/)
  await t.rejects(call('NodeGroupDeleteNodes', { id: SMALL, nodes }), /below its min/)
  await world.create('persistentvolumes', hostBoundVolume('precious', nodes[2].name))
  const refusal = () => call('NodeGroupDeleteNodes', { id: SMALL, nodes }).catch(({ message }) => message)
  await eventually(async () => (await refusal()).includes('holds the data of PersistentVolume precious'))
  const taints = [{ key: 'ToBeDeletedByClusterAutoscaler', value: '1', effect: 'NoSchedule' }]
  for (const { name } of nodes.slice(0, 2)) await world.patch('nodes', name, { spec: { taints } })
  await call('NodeGroupDeleteNodes', { id: SMALL, nodes: nodes.slice(0, 1) })
  t.equal(await size(SMALL), 2)
  await world.exactly(2, 'nodes')
  t.strictSame(
    (await world.get('nodes', nodes[1].name)).spec.taints,
    taints,
    'a node that it has only tainted is its own affair',
  )
  t.strictSame([ledger.ever('machine').length, ledger.live('machine').length], [3, 2])
})

await story('a request that is unmet can be cancelled, and one that failed is shown', async (t, world) => {
  const { ledger } = world
  const { call } = await serving(t, world)
  const instances = async () => (await call('NodeGroupNodes', { id: GPU })).instances
  const whilePending = (verdict) => ledger.cloudAnswers(({ phase }) => (phase === 'pending' ? verdict : undefined))
  whilePending('hang')
  await call('NodeGroupIncreaseSize', { id: GPU, delta: 2 })
  await call('NodeGroupDecreaseTargetSize', { id: GPU, delta: -1 })
  await eventually(async () => (await instances()).length === 1)

  whilePending({ kind: 'capacity', message: 'sold out' })
  const { id, status } = await eventually(async () => (await instances()).find(({ status }) => status.errorInfo))
  t.strictSame(status, {
    instanceState: 'instanceCreating',
    errorInfo: { errorCode: 'capacity', errorMessage: 'sold out', instanceErrorClass: 1 },
  })
  await t.rejects(call('NodeGroupIncreaseSize', { id: GPU, delta: 1 }), /RESOURCE_EXHAUSTED.*sold out/)
  await call('NodeGroupDeleteNodes', { id: GPU, nodes: [{ providerID: id }] })
  await eventually(() => ledger.live('machine').length === 1)

  ledger.goAway()
  await eventually(() =>
    call('Refresh').then(
      () => false,
      ({ message }) => message.includes('UNAVAILABLE'),
    ),
  )
})

await story('only the holder of the one certificate is heard', async (t, world) => {
  const { connect } = await serving(t, world)
  for (const own of [{}, identity(), ours])
    await t.rejects(connect(own)('NodeGroupIncreaseSize', { id: SMALL, delta: 1 }), /UNAVAILABLE/)
  t.equal(world.ledger.ever('machine').length, 1)
})

await story("a template is a Node in Kubernetes' own protobuf", async (t, world) => {
  const taints = [{ key: 'team', value: 'blue', effect: 'NoSchedule' }]
  const { call } = await serving(t, world, { taints })
  await t.test('as the API server reads it', { skip: withoutPublished }, async (t) => {
    const { nodeBytes } = await call('NodeGroupTemplateNodeInfo', { id: GPU })
    const typeMeta = protobuf.Writer.create().uint32(10).string('v1').uint32(18).string('Node').finish()
    const envelope = protobuf.Writer.create().uint32(10).bytes(typeMeta).uint32(18).bytes(nodeBytes).finish()
    const headers = { 'content-type': 'application/vnd.kubernetes.protobuf', accept: 'application/json' }
    t.has(
      await world.plane.call(
        'POST',
        '/api/v1/nodes?dryRun=All',
        Buffer.concat([Buffer.from('k8s\0'), envelope]),
        headers,
      ),
      {
        metadata: { labels: { 'slipway.io/pool': 'workers', [(await call('GPULabel')).label]: 'true' } },
        spec: { taints },
        status: {
          allocatable: { cpu: '4', memory: `${2 ** 32}`, pods: '110', 'nvidia.com/gpu': '2' },
          conditions: [{ type: 'Ready', status: 'True' }],
        },
      },
    )
    await t.rejects(call('NodeGroupGetOptions', { id: GPU }), /UNIMPLEMENTED/)
  })
})
