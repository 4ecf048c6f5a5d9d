import t from 'tap'
import { MINUTE } from '../../../services/provider/runtime/clock.ts'
import { offering } from '../../support/memory-ledger.ts'
import { LeapingClock } from '../../support/provider-clocks.ts'
import { ifChanged } from './kubelets.ts'
import { claim, deployment, pod, service } from './objects.ts'
import { eventually, stories } from './world.ts'

const story = await stories(t)
const SOLD_OUT = { kind: 'capacity', message: 'sold out' }
const history = (rows) => rows.map(({ spec, phase }) => `${spec.type ?? spec.zone} ${phase}`)

await story('a machine type that is sold out gives way to the next', async (t, world) => {
  const { ledger } = world
  ledger.setPool('workers', { min: 0, max: 1, offerings: [offering('small', 1), offering('medium', 2)] })
  ledger.cloudAnswers(({ phase, spec }) => (phase === 'pending' && spec.type === 'small' ? SOLD_OUT : undefined))
  world.startProvider()
  await world.create('pods', pod('web'))
  await world.runningPods(1)
  t.strictSame(history(ledger.ever('machine')), ['small deleted', 'medium ready'])
})

await story('with nothing to be had, a pod is told so, and is served when there is', async (t, world) => {
  const [{ ledger }, clock] = [world, new LeapingClock()]
  ledger.setPool('workers', { min: 0 })
  ledger.cloudAnswers(({ phase }) => (phase === 'pending' ? SOLD_OUT : undefined))
  world.background((signal) => world.control({ clock }, signal))
  await world.create('pods', pod('web'))
  t.match(await world.event('NotTriggerScaleUp', 'web'), 'is not to be had in zone-a (sold out)')
  ledger.cloudAnswers()
  clock.leap(MINUTE)
  await world.runningPods(1)
  t.strictSame(history(ledger.live('machine')), ['small ready'])
})

await story('a zone with no room for a disk sends its pod back to the scheduler', async (t, world) => {
  const { ledger } = world
  ledger.setPool('workers')
  ledger.cloudAnswers(({ kind, phase }) =>
    kind === 'volume' && phase === 'pending' && ledger.ever('volume').length === 1 ? SOLD_OUT : undefined,
  )
  world.startProvider()
  await world.create('persistentvolumeclaims', claim('data'))
  await world.create('pods', pod('db', { claim: 'data' }))
  await world.runningPods(1)
  t.match(await world.event('ProvisioningFailed', 'data'), 'sold out')
  t.strictSame(history(ledger.ever('volume')), ['zone-a deleted', 'zone-a ready'])
})

await story('a balancer that the cloud refuses is reported, and tried again', async (t, world) => {
  const [{ ledger }, clock] = [world, new LeapingClock()]
  ledger.setPool('workers')
  ledger.cloudAnswers(({ kind }) => (kind === 'load_balancer' ? { kind: 'denied', message: 'over quota' } : undefined))
  world.background((signal) => world.control({ clock }, signal))
  await world.create('services', service('web'))
  t.match(await world.event('SyncLoadBalancerFailed', 'web'), 'over quota')
  ledger.cloudAnswers()
  clock.leap(MINUTE)
  await world.addressOf('web')
  t.equal(ledger.ever('load_balancer').length, 1)
})

await story('a lost machine is replaced, and a stopped or silent one is kept', async (t, world) => {
  const { ledger } = world
  ledger.setPool('workers', { min: 3 })
  const stop = world.startProvider()
  await world.readyNodes(3)
  await stop()
  const [silent, stopped, lost] = ledger.live('machine')
  await world.kubelets.fail(silent)
  await world.kubelets.fail(stopped, 'stopped')
  await world.kubelets.fail(lost, 'lost')
  world.startProvider()
  await world.when('nodes', stopped.name, ({ spec }) => spec.taints.some(({ key }) => key.endsWith('/shutdown')))
  await world.exactly(3, 'nodes', ({ metadata, spec }) => metadata.name !== lost.name && spec.providerID)
  await eventually(() => ledger.live('route').length === 3)
  t.strictSame(
    ledger.ever('machine').map(({ phase }) => phase),
    ['ready', 'ready', 'deleted', 'ready'],
  )
})

await story("a lost machine's disk is kept, and goes to the pod's next node", async (t, world) => {
  const { ledger } = world
  ledger.setPool('workers')
  world.startProvider()
  await world.create('persistentvolumeclaims', claim('data'))
  await world.create('deployments', deployment('db', 1, { claim: 'data' }))
  const [machine] = await world.readyNodes(1).then(() => ledger.live('machine'))
  const { status } = await world.when('nodes', machine.name, ({ status }) => status.volumesAttached)
  await world.patch('nodes', `${machine.name}/status`, { status: { volumesInUse: [status.volumesAttached[0].name] } })
  await world.runningPods(1)

  await world.kubelets.fail(machine, 'lost')
  await world.when('nodes', machine.name, ({ spec }) => spec.taints.some(({ key }) => key.endsWith('/out-of-service')))
  await world.exactly(1, 'nodes', ({ metadata }) => metadata.name !== machine.name)
  await world.exactly(1, 'volumeattachments', ({ spec, status }) => status.attached && spec.nodeName !== machine.name)
  t.strictSame(history(ledger.ever('volume')), ['zone-a ready'])
})

await story('a machine that never joins is given back', async (t, world) => {
  const [{ ledger }, clock] = [world, new LeapingClock()]
  ledger.setPool('workers')
  world.kubelets.boots = ({ key }) => key !== ledger.ever('machine')[0].key
  world.background((signal) => world.control({ clock }, signal))
  await eventually(() => ledger.live('machine')[0].state)
  await eventually(() => {
    if (ledger.ever('machine')[0].phase === 'deleted') return true
    clock.leap(MINUTE)
  })
  await world.readyNodes(1)
  t.strictSame(history(ledger.ever('machine')), ['small deleted', 'small ready'])
})

await story('a machine that fails after it has joined is drained, not left running', async (t, world) => {
  const { ledger } = world
  ledger.setPool('workers', { offerings: [offering('small', 1), offering('medium', 2)] })
  world.startProvider()
  await world.create('deployments', deployment('web', 1))
  await world.runningPods(1)
  const [machine] = ledger.live('machine')
  ledger.update(machine.key, { phase: 'failed', failure: { kind: 'invalid', message: 'no more' } })
  await world.event('ScaleDown', 'web')
  await world.exactly(1, 'nodes', ({ metadata }) => metadata.name !== machine.name)
  await world.runningPods(1)
  t.strictSame(history(ledger.ever('machine')), ['small deleted', 'medium ready'])
})

await story('an attachment that was deleted by force and made again can still be retried', async (t, world) => {
  const { ledger } = world
  ledger.setPool('workers')
  ledger.cloudAnswers(({ kind }) => (kind === 'attachment' ? { kind: 'denied', message: 'not now' } : undefined))
  const stop = world.startProvider()
  await world.create('persistentvolumeclaims', claim('data'))
  await world.create('pods', pod('db', { claim: 'data' }))
  const [{ metadata, spec }] = await world.exactly(
    1,
    'volumeattachments',
    ({ status }) => status.attachError?.message === 'not now',
  )
  await stop()
  await world.patch('volumeattachments', metadata.name, { metadata: { finalizers: null } })
  await world.delete('volumeattachments', metadata.name)
  await world.create('volumeattachments', { metadata: { name: metadata.name }, spec }).catch(ifChanged)
  ledger.cloudAnswers()
  world.startProvider()
  await world.exactly(1, 'volumeattachments', ({ status }) => status.attached)
  t.strictSame([ledger.ever('attachment').length, ledger.turnedAway.refused], [1, 0])
})
