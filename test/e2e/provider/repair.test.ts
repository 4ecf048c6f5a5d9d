// Nodes that stop working, and Nodes that are not what they seem.
import t from 'tap'
import { MINUTE } from '../../../services/provider/runtime/clock.ts'
import { LeapingClock } from '../../support/provider-clocks.ts'
import { budget, deployment, hostBoundVolume } from './objects.ts'
import { eventually, stories, type World } from './world.ts'

const story = await stories(t)
const REPAIRING = { repairAfterMs: 10 * MINUTE }

const phases = ({ ledger }: World) => ledger.ever('machine').map(({ phase }) => phase)
const underRepair = async (world: World) =>
  (await world.list('nodes')).filter(({ metadata }) => metadata.annotations['slipway.io/removal'] === 'ailing')

async function withNodes(world: World, min: number) {
  const clock = new LeapingClock()
  world.ledger.setPool('workers', { min, max: 50 })
  world.background((signal) => world.control({ clock }, signal))
  await world.readyNodes(min)
  return { clock, machines: world.ledger.live('machine') }
}

await story(
  'a node that stays NotReady is replaced, though its pods never end',
  async (t, world) => {
    const { clock, machines } = await withNodes(world, 1)
    await world.create('deployments', deployment('web', 1))
    await world.create('poddisruptionbudgets', budget('web', 1))
    await world.runningPods(1)
    world.kubelets.boots = ({ key }) => key !== machines[0].key
    await world.kubelets.fail(machines[0])
    await clock.pass(8 * MINUTE)
    t.strictSame([phases(world), await underRepair(world)], [['ready'], []])

    clock.leap(2 * MINUTE)
    t.match(await world.event('ScaleDown', machines[0].name), /has not been Ready since .*, and its machine is running/)
    await eventually(() => phases(world).length === 2)
    t.equal(phases(world)[0], 'ready', 'its successor is bought while it drains')
    await clock.pass(2 * MINUTE)
    await world.readyNodes(1)
    t.strictSame(phases(world), ['deleted', 'ready'])
  },
  REPAIRING,
)

await story(
  'nothing is replaced while the cloud cannot tell, nor a node that holds data',
  async (t, world) => {
    const { clock, machines } = await withNodes(world, 6)
    const [unknown, holder] = machines
    await world.create('persistentvolumes', hostBoundVolume('precious', holder.name))
    await world.kubelets.fail(unknown, 'unknown')
    await world.kubelets.fail(holder, 'stopped')
    await clock.pass(60 * MINUTE)
    t.match(
      await world.event('RepairBlocked', unknown.name),
      'its cloud cannot tell what has become of it: the cloud timed out',
    )
    t.match(await world.event('RepairBlocked', holder.name), 'holds the data of PersistentVolume precious')
    t.strictSame(new Set(phases(world)), new Set(['ready']))

    world.ledger.mishaps.set(unknown.key, 'stopped')
    clock.leap(MINUTE)
    await eventually(() => phases(world)[0] === 'deleted')
    t.equal(phases(world)[1], 'ready')
  },
  REPAIRING,
)

await story(
  'repairs stop when much of the cluster is ill, and then go three at a time',
  async (t, world) => {
    const { clock, machines } = await withNodes(world, 20)
    await world.create('deployments', deployment('web', 20, { cpu: '700m' }))
    await world.runningPods(20)
    const failed = machines.slice(0, 5)
    world.kubelets.boots = (machine) => !failed.some(({ key }) => key === machine.key)
    for (const machine of failed) await world.kubelets.fail(machine)
    await eventually(() => failed.every(({ key }) => 'checking' in world.ledger.rows.get(key)))
    world.ledger.setCluster({ repairAfterMs: 0 })
    t.match(await world.event('RepairBlocked'), '5 of 20 nodes are not Ready')
    t.strictSame(await underRepair(world), [])

    await world.kubelets.recover(failed[0])
    await eventually(async () => (await underRepair(world)).length >= 3)
    await clock.pass(MINUTE / 2)
    t.equal((await underRepair(world)).length, 3)
    await eventually(() => phases(world).filter((phase) => phase === 'deleted').length === 4 || clock.leap(MINUTE / 4))
    t.equal(phases(world)[0], 'ready')
  },
  REPAIRING,
)

await story("a dead machine's Node does not pass for that of a new machine with its name", async (t, world) => {
  const [{ ledger, kubelets }, clock] = [world, new LeapingClock()]
  const pool = ledger.setPool('workers', { min: 0 })
  kubelets.boots = () => false
  await world.create('nodes', { metadata: { name: 'reused' }, spec: { providerID: 'other://dead' } })
  await ledger.request({ kind: 'machine', name: 'reused', parent: pool.key, spec: { type: 'small', zone: 'zone-a' } })
  world.background((signal) => world.control({ clock }, signal))
  await eventually(() => phases(world)[0] === 'deleted' || clock.leap(MINUTE / 2))
  t.has(await world.get('nodes', 'reused'), {
    metadata: { finalizers: undefined },
    spec: { providerID: 'other://dead' },
  })
})

await story("a Node follows its machine's addresses, and its older labels", async (t, world) => {
  const { machines } = await withNodes(world, 1)
  const [{ key, name, state }] = machines
  world.ledger.update(key, { state: { ...state, publicAddress: '192.0.2.7' } })
  const { status } = await world.when('nodes', name, ({ status }) => status.addresses.length === 3)
  t.strictSame(
    status.addresses.map(({ address }) => address),
    [state.privateAddress, '192.0.2.7', name],
  )
  await world.patch('nodes', name, {
    metadata: { labels: { 'topology.kubernetes.io/zone': 'wrong', 'slipway.io/capacity-type': null } },
  })
  const { metadata } = await world.when(
    'nodes',
    name,
    ({ metadata }) => metadata.labels['topology.kubernetes.io/zone'] === 'zone-a',
  )
  t.equal(metadata.labels['slipway.io/capacity-type'], 'on-demand')
})
