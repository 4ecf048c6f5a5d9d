// The ledger or the API server out of reach, and more than one provider.
import t from 'tap'
import { runProvider } from '../../../services/provider/index.ts'
import { MINUTE } from '../../../services/provider/runtime/clock.ts'
import { MemoryLedger } from '../../support/memory-ledger.ts'
import { LeapingClock } from '../../support/provider-clocks.ts'
import { claim, deployment, pod, service } from './objects.ts'
import { openRelay } from './relay.ts'
import { eventually, stories, type World } from './world.ts'

const story = await stories(t)
const lineOf = (world: World, name: string, text: string) =>
  world.logged.findIndex((line) => line.startsWith(name) && line.includes(text))
const logs = (world: World, name: string, text: string) => eventually(() => lineOf(world, name, text) >= 0)

async function fill(world: World) {
  await world.create('services', service('web'))
  await world.create('persistentvolumeclaims', claim('data'))
  await world.create('pods', pod('db', { claim: 'data', cpu: '700m' }))
  await world.exactly(1, 'volumeattachments', ({ status }) => status.attached)
  await world.addressOf('web')
}

await story('with the ledger away for an hour, nothing is deleted, and then all catches up', async (t, world) => {
  const [{ ledger }, clock] = [world, new LeapingClock()]
  ledger.setPool('workers')
  const writes = []
  const intercept = (send) => (call, signal) => {
    if (call.method !== 'GET' && !call.path.endsWith('/events')) writes.push(`${call.method} ${call.path}`)
    return send(call, signal)
  }
  world.background((signal) => world.control({ clock, intercept }, signal))
  await fill(world)
  const [machine] = ledger.live('machine')

  ledger.goAway()
  await logs(world, 'provider', 'The ledger is out of reach')
  await world.kubelets.fail(machine)
  await world.create('pods', pod('web', { cpu: '700m' }))
  await world.delete('services', 'web')
  writes.length = 0
  for (let minutes = 0; minutes < 60; minutes += 10) {
    const attempts = ledger.turnedAway.away
    clock.leap(10 * MINUTE)
    await eventually(() => ledger.turnedAway.away > attempts)
  }
  t.strictSame(writes, [])
  t.ok((await world.get('services', 'web')).metadata.finalizers, 'the Service waits for its balancer to go')

  ledger.comeBack()
  await world.runningPods(2)
  await world.noneLeft('services')
  const gone = [...ledger.rows.values()].filter(({ phase }) => phase === 'deleted')
  t.strictSame([gone.map(({ kind }) => kind), ledger.ever('machine').length], [['load_balancer'], 2])
})

await story('with the API server away, it stands by, and then catches up', async (t, world) => {
  const { ledger } = world
  const relay = await openRelay(t, world.plane.port)
  ledger.setPool('workers')
  world.startProvider({ via: relay.port })
  await fill(world)
  // A routine check of the balancer may change its revision.
  const wanted = () => ledger.live().map(({ key, phase, spec }) => ({ key, phase, spec }))
  const before = wanted()

  relay.cut()
  await world.create('pods', pod('web', { cpu: '700m' }))
  await logs(world, 'provider', 'standing by')
  t.strictSame(wanted(), before)
  await eventually(() => ledger.changes.listenerCount('row') === 0)
  relay.mend()
  await world.runningPods(2)
  t.strictSame([ledger.ever('machine').length, ledger.live().length], [2, ledger.rows.size])
})

await story('of two providers one acts, and the other takes over only when it has stopped', async (t, world) => {
  const { ledger } = world
  const relay = await openRelay(t, world.plane.port)
  ledger.setPool('workers')
  world.startProvider({ name: 'first', via: relay.port })
  await logs(world, 'first', 'Holding the Lease')
  const stopSecond = world.startProvider({ name: 'second' })
  await world.create('deployments', deployment('web', 2, { cpu: '700m' }))
  await world.runningPods(2)
  t.strictSame(
    world.logged.filter((line) => line.startsWith('second') && !line.includes('Serving the cluster')),
    [],
    'the second only says that it has started',
  )

  relay.cut()
  await world.patch('deployments', 'web', { spec: { replicas: 3 } })
  await world.runningPods(3)
  t.ok(lineOf(world, 'first', 'standing by') >= 0)
  t.ok(lineOf(world, 'first', 'standing by') < lineOf(world, 'second', 'Holding the Lease'))

  await stopSecond()
  const lease = await world.plane.call(
    'GET',
    '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/slipway-provider',
  )
  t.notOk(lease.spec.holderIdentity, 'one that is stopped hands the Lease back')
  relay.mend()
  await world.patch('deployments', 'web', { spec: { replicas: 4 } })
  await world.runningPods(4)
  t.equal(ledger.ever('machine').length, 4)
})

await story("a provider refuses another deployment's cluster", async (t, world) => {
  world.ledger.setPool('workers')
  const stop = world.startProvider()
  await world.readyNodes(1)
  await stop()
  const ledger = new MemoryLedger()
  ledger.setPool('workers')
  const options = { kubeconfig: world.plane.kubeconfig('provider'), ledger, log: world.logAs('stranger') }
  await t.rejects(runProvider(options, new AbortController().signal), /belongs to another deployment/)
  t.strictSame(ledger.ever('machine'), [])
})

await story('a provider keeps out of an uninstall', async (t, world) => {
  const { ledger } = world
  ledger.setPool('workers')
  const stop = world.startProvider()
  await world.readyNodes(1)
  ledger.cloudAnswers(({ kind }) => (kind === 'cluster' ? 'hang' : undefined))
  ledger.remove(ledger.cluster.key)
  ledger.remove(ledger.live('machine')[0].key)
  await eventually(() => ledger.live('machine').length === 0)
  await stop()
  t.equal(ledger.turnedAway.refused, 0)
})

await story('a kubeconfig that names files works too, through the stock client', async (t, world) => {
  const { folder } = world.plane
  const config = JSON.parse(world.plane.kubeconfig('provider'))
  config.users[0].user = { 'client-certificate': `${folder}/provider.crt`, 'client-key': `${folder}/provider.key` }
  world.ledger.setPool('workers')
  const options = { kubeconfig: JSON.stringify(config), ledger: world.ledger, log: world.logAs('provider') }
  world.background((signal) => runProvider(options, signal))
  t.match(await world.readyNodes(1), [{ spec: { providerID: /^memory:/ } }])
})
