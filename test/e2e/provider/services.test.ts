// Load balancers and volumes, with everything else working.
import t from 'tap'
import { offering } from '../../support/memory-ledger.ts'
import { claim, deployment, pod, service, storageClass } from './objects.ts'
import { eventually, stories, type World } from './world.ts'

const story = await stories(t)

/** Returns once the provider has seen all that came before, since it has seen a later disk out. */
async function reclaimAnother(world: World, storageClassName: string) {
  await world.create('persistentvolumeclaims', claim('another', { storageClassName }))
  const { spec } = await world.bound('another')
  await world.patch('persistentvolumes', spec.volumeName, { spec: { persistentVolumeReclaimPolicy: 'Delete' } })
  await world.delete('persistentvolumeclaims', 'another')
  await eventually(async () =>
    (await world.list('persistentvolumes')).every(({ metadata }) => metadata.name !== spec.volumeName),
  )
}

await story('a Service has one balancer for as long as it asks for one', async (t, world) => {
  const { ledger } = world
  const balancer = () => ledger.live('load_balancer')[0]
  ledger.setPool('workers', { min: 2 })
  world.startProvider()
  const nodes = await world.readyNodes(2)
  await world.create('services', service('foreign', { loadBalancerClass: 'example.com/lb' }))
  const { spec } = await world.create('services', service('web'))
  const address = await world.addressOf('web')
  t.equal(address, balancer().state.address)
  t.strictSame(balancer().spec.listeners, [{ protocol: 'TCP', port: 80, targetPort: spec.ports[0].nodePort }])
  t.equal(balancer().spec.members.length, 2)

  const edit = {
    externalTrafficPolicy: 'Local',
    sessionAffinity: 'ClientIP',
    loadBalancerSourceRanges: ['192.0.2.0/24'],
  }
  const edited = await world.patch('services', 'web', { spec: edit })
  await eventually(() => balancer().spec.sticky)
  t.strictSame(balancer().spec.healthCheck, { port: edited.spec.healthCheckNodePort, path: '/healthz' })

  await world.patch('services', 'web', { spec: { loadBalancerSourceRanges: ['2001:db8::/32'] } })
  t.match(await world.event('SyncLoadBalancerFailed', 'web'), '"2001:db8::/32" in spec.loadBalancerSourceRanges')
  const labels = { 'node.kubernetes.io/exclude-from-external-load-balancers': '' }
  await world.patch('nodes', nodes[0].metadata.name, { metadata: { labels } })
  await eventually(() => balancer().spec.members.length === 1)
  t.strictSame(balancer().spec.sourceRanges, ['192.0.2.0/24'], 'a bad edit opens it to no one')
  t.strictSame([await world.addressOf('web'), ledger.ever('load_balancer').length], [address, 1])

  await world.patch('services', 'web', { spec: { type: 'NodePort', loadBalancerSourceRanges: null } })
  await world.when('services', 'web', ({ metadata }) => !metadata.finalizers)
  t.strictSame(ledger.live('load_balancer'), [])
  t.notOk((await world.get('services', 'foreign')).metadata.finalizers)
})

await story('a deleted Service waits for its balancer, and a balancer without one goes', async (t, world) => {
  const { ledger } = world
  ledger.setPool('workers')
  const stop = world.startProvider()
  for (const name of ['waits', 'forced']) await world.create('services', service(name))
  await Promise.all(['waits', 'forced'].map(world.addressOf))
  ledger.cloudAnswers(({ phase }) => (phase === 'deleting' ? 'hang' : undefined))
  await world.delete('services', 'waits')
  await world.event('DeletingLoadBalancer', 'waits')
  t.ok((await world.get('services', 'waits')).metadata.finalizers)
  await stop()

  await world.patch('services', 'forced', { metadata: { finalizers: null } })
  await world.delete('services', 'forced')
  const { metadata } = await world.create('services', service('forced'))
  ledger.cloudAnswers()
  world.startProvider()
  await world.exactly(1, 'services', ({ status }) => status.loadBalancer.ingress)
  await eventually(() => ledger.live('load_balancer').length === 1)
  t.equal(ledger.live('load_balancer')[0].subject.uid, metadata.uid, 'a name is not an identity')
})

await story("a claim's disk follows its pod, and goes with the claim", async (t, world) => {
  const { ledger } = world
  ledger.setPool('workers', { min: 0, offerings: [offering('small', 1, { zone: 'zone-b' })] })
  world.startProvider()
  await world.create('persistentvolumeclaims', claim('data'))
  await world.create('deployments', deployment('db', 1, { claim: 'data' }))
  const [first] = await world.exactly(1, 'volumeattachments', ({ status }) => status.attached)
  const [[disk], [volume]] = [ledger.live('volume'), await world.list('persistentvolumes')]
  t.strictSame(disk.spec, { zone: 'zone-b', sizeBytes: 2 ** 30 })
  t.has(volume.spec, { capacity: { storage: '1Gi' }, csi: { volumeHandle: disk.key, fsType: 'ext4' } })
  t.strictSame(first.status.attachmentMetadata, ledger.live('attachment')[0].state)

  // The cheaper zone is of no use to this pod.
  const offerings = [offering('small', 1, { pricePerHour: 0.1 }), offering('small', 1, { zone: 'zone-b' })]
  ledger.setPool('workers', { min: 0, offerings })
  const steps = []
  ledger.changes.on('row', ({ kind, phase }) => steps.push(`${kind} ${phase}`))
  await world.delete('nodes', first.spec.nodeName)
  await world.exactly(
    1,
    'volumeattachments',
    ({ spec, status }) => status.attached && spec.nodeName !== first.spec.nodeName,
  )
  await world.readyNodes(1)
  t.strictSame(
    ledger.ever('machine').map(({ spec }) => spec.zone),
    ['zone-b', 'zone-b'],
  )
  const order = ['attachment deleted', 'machine deleting']
  t.strictSame(
    steps.filter((step) => order.includes(step)),
    order,
  )
  t.ok(steps.indexOf('attachment deleted') < steps.indexOf('attachment pending'), 'never on two machines')

  await world.delete('persistentvolumeclaims', 'data')
  await world.delete('deployments', 'db')
  await world.noneLeft('persistentvolumeclaims', 'volumeattachments', 'persistentvolumes')
  t.strictSame([ledger.ever('volume').length, ledger.live('volume'), ledger.live('attachment')], [1, [], []])
})

await story('a disk stays while a claim binds it, and under Retain', async (t, world) => {
  const { ledger } = world
  ledger.setPool('workers', { min: 0 })
  world.startProvider()
  await world.create('storageclasses', storageClass('at-once'))
  const volumes = {}
  for (const name of ['bound', 'retained']) {
    await world.create('persistentvolumeclaims', claim(name, { storageClassName: 'at-once' }))
    volumes[name] = (await world.bound(name)).spec.volumeName
  }
  await world.delete('persistentvolumes', volumes.bound)
  await world.patch('persistentvolumes', volumes.retained, { spec: { persistentVolumeReclaimPolicy: 'Retain' } })
  await world.delete('persistentvolumeclaims', 'retained')
  await world.when('persistentvolumes', volumes.retained, ({ status }) => status.phase === 'Released')
  await world.delete('persistentvolumes', volumes.retained)
  await reclaimAnother(world, 'at-once')
  t.strictSame(
    ledger.live('volume').map(({ name, phase }) => [name, phase]),
    [
      [volumes.bound, 'ready'],
      [volumes.retained, 'ready'],
    ],
  )

  await world.delete('persistentvolumeclaims', 'bound')
  await world.noneLeft('persistentvolumes')
  t.strictSame(
    ledger.live('volume').map(({ name }) => name),
    [volumes.retained],
    'whichever is deleted first',
  )
})

await story('a retained disk that is handed to a new claim is not taken for released', async (t, world) => {
  const { ledger } = world
  ledger.setPool('workers', { min: 0 })
  world.startProvider()
  await world.create('storageclasses', storageClass('kept', { reclaimPolicy: 'Retain' }))
  await world.create('persistentvolumeclaims', claim('old', { storageClassName: 'kept' }))
  const { volumeName } = (await world.bound('old')).spec
  await world.delete('persistentvolumeclaims', 'old')
  await world.when('persistentvolumes', volumeName, ({ status }) => status.phase === 'Released')

  await world.plane.withoutControllers(async () => {
    const heir = await world.create('persistentvolumeclaims', claim('new', { storageClassName: 'kept', volumeName }))
    const claimRef = { name: 'new', uid: heir.metadata.uid, resourceVersion: null }
    await world.patch('persistentvolumes', volumeName, { spec: { claimRef, persistentVolumeReclaimPolicy: 'Delete' } })
    await eventually(
      () => world.logged.some((line) => line.includes('has a claim again')) || ledger.live('volume').length === 0,
    )
  })
  t.has(ledger.live('volume'), [{ name: volumeName, phase: 'ready' }])
  await world.bound('new')
})

await story('a claim that goes while its disk is being made leaves no disk', async (t, world) => {
  const { ledger } = world
  ledger.setPool('workers', { min: 0 })
  ledger.cloudAnswers(({ phase }) => (phase === 'pending' ? 'hang' : undefined))
  const stop = world.startProvider()
  await world.create('storageclasses', storageClass('slow'))
  for (const name of ['waits', 'forced'])
    await world.create('persistentvolumeclaims', claim(name, { storageClassName: 'slow' }))
  await eventually(() => ledger.live('volume').length === 2)
  await stop()
  for (const name of ['waits', 'forced']) await world.delete('persistentvolumeclaims', name)
  await world.patch('persistentvolumeclaims', 'forced', { metadata: { finalizers: null } })
  world.startProvider()
  await world.noneLeft('persistentvolumeclaims')
  await eventually(() => ledger.live('volume').length === 0)
  t.strictSame(await world.list('persistentvolumes'), [])
})

await story('a claim for what cannot be given is told why', async (t, world) => {
  world.ledger.setPool('workers')
  world.startProvider()
  await world.create('storageclasses', storageClass('odd', { parameters: { passphrase: 'hunter2' } }))
  await world.create('persistentvolumeclaims', claim('odd', { storageClassName: 'odd' }))
  await world.create('persistentvolumeclaims', claim('shared', { accessModes: ['ReadWriteMany'] }))
  await world.create('pods', pod('user', { claim: 'shared' }))
  t.match(await world.event('ProvisioningFailed', 'shared'), 'ReadWriteMany is not supported')
  t.match(await world.event('ProvisioningFailed', 'odd'), 'unknown parameter passphrase')
  t.notMatch(world.logged.join(), 'hunter2')
  t.strictSame(world.ledger.ever('volume'), [])
})
