import { balancer, CLUSTER, link, machine, NETWORK as network, volume } from '../../simulation/blueprint.ts'
import { onBothSetups } from '../../support/setups.ts'
import { cloudRig } from './cloud-rig.ts'

const software = {
  type: 'slipway.nodes.Value',
  properties: { value: { get_attribute: ['web', 'id'] } },
  relationships: [link('contained_in', 'web')],
}
const SITE = { network, web: machine(), software, data: volume('web'), front: balancer('web') }

onBothSetups(async (t, backing) => {
  const rig = await cloudRig(t, backing)
  const { cloud, faults } = rig
  const the = (kind) => cloud.all(kind)[0]
  const ids = () => [...cloud.things.keys()]
  const driftOf = async (d, node: string) => {
    await d.run('check_drift')
    return (await d.instance(node)).systemProperties.configuration_drift.result
  }

  await t.test('a stopped machine is drift, and is started in place', async (t) => {
    const d = await rig.install(SITE)
    const before = ids()
    t.strictSame(await driftOf(d, 'web'), [])
    the('machine').isStopped = true
    t.match(await driftOf(d, 'web'), [/has the status stopped, not running/])
    await d.run('heal')
    t.strictSame([ids(), await driftOf(d, 'web')], [before, []])

    the('machine').isStopped = true
    await d.run('update')
    t.strictSame([ids(), await driftOf(d, 'web')], [before, []], 'update repairs drift too')
  })

  await t.test(
    'a machine that is gone is made anew, with its software, its disk and its place in the balancer',
    async (t) => {
      const d = await rig.install(SITE)
      const disk = the('volume').id
      cloud.delete(the('machine').id)
      t.match(await d.attempt('update'), { status: 'failed', error: /is gone from its cloud. The heal workflow/ })
      await d.run('heal')
      const { id } = the('machine')
      t.match(the('volume'), { id: disk, attachedTo: id })
      t.strictSame(
        the('load_balancer').spec.members.map((member) => member.machine),
        [id],
      )
      t.equal((await d.instance('software')).runtimeProperties.value, id)
      await d.run('check_status')
    },
  )

  await t.test('a disk that was detached is attached again', async (t) => {
    const d = await rig.install(SITE)
    cloud.detach(the('volume').id, the('machine').id)
    await d.run('heal')
    t.equal(the('volume').attachedTo, the('machine').id)
  })

  await t.test('nothing is replaced while the cloud cannot tell', async (t) => {
    const d = await rig.install(SITE)
    const before = ids()
    faults.set('find machine', new Error('The network is down.'))
    t.match(await d.attempt('heal'), { status: 'failed', error: /The network is down/ })
    faults.clear()
    await d.run('heal')
    t.strictSame(ids(), before)
  })

  await t.test('no disk and no control plane is deleted as a side effect', async (t) => {
    const site = await rig.install(SITE)
    const cluster = await rig.install({ network, ...CLUSTER })
    const before = ids()
    const without = await rig.upload({ node_templates: { network, web: machine() } })
    const resized = await rig.upload({
      node_templates: { network, ...CLUSTER, control_plane: machine({ machine_type: 'large' }) },
    })
    await t.rejects(site.start('update', { blueprint_id: without }), /would delete a disk/)
    t.match(await site.attempt('heal', { force_reinstall: true }), { status: 'failed', error: /would delete a disk/ })
    await t.rejects(cluster.start('update', { blueprint_id: resized }), /would delete the control plane/)
    t.strictSame(ids(), before)
  })

  await t.test('a disk grows in place, and a balancer follows its machines', async (t) => {
    const d = await rig.install({ network, db: machine(), data: volume('db'), web: machine(), front: balancer('web') })
    const before = ids()
    const grown = {
      network,
      db: machine(),
      data: volume('db', { size: '2 GiB' }),
      web: machine(),
      front: balancer('web'),
    }
    await d.run('update', { blueprint_id: await rig.upload({ node_templates: grown }) })
    t.strictSame([ids(), the('volume').spec.sizeBytes], [before, 2 ** 31])
    await d.run('scale', { scalable_entity_name: 'web', delta: 2 })
    t.equal(the('load_balancer').spec.members.length, 3)
    await d.run('scale', { scalable_entity_name: 'web', delta: -2 })
    t.equal(the('load_balancer').spec.members.length, 1)
  })
})
