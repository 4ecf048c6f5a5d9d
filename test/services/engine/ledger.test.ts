import { PluginError } from '../../../plugins/sdk/index.ts'
import { deleteDeployment } from '../../../services/engine/deployments.ts'
import { lockOf } from '../../../services/engine/lock/index.ts'
import { releaseResource, requestCheck, requestResource } from '../../../services/engine/ledger/provider-ledger.ts'
import { sweep } from '../../../services/engine/ledger/strays.ts'
import { DEFAULT_TENANT } from '../../../services/store/index.ts'
import { machine, NETWORK as network } from '../../simulation/blueprint.ts'
import { NEVER } from '../../support/rig.ts'
import { onBothSetups } from '../../support/setups.ts'
import { until } from '../../support/until.ts'
import { cloudRig } from './cloud-rig.ts'

onBothSetups(async (t, backing) => {
  const rig = await cloudRig(t, backing)
  const { engine, cloud, faults, withCluster } = rig

  await t.test('a second install finds what the first one made', async (t) => {
    const d = await rig.deploy({ node_templates: { network, web: machine() } })
    faults.set('create machine', new PluginError('capacity', 'Sold out.'))
    t.match(await d.attempt('install'), { status: 'failed', error: /Could not make machine web-\w+: Sold out/ })
    faults.clear()
    await d.run('install')
    t.strictSame(rig.kinds(), ['machine', 'network'])
    t.match(await lockOf(engine, await d.record()), { [`image/${(await d.ledger())[0].name}/linux`]: 'linux-1' })
  })

  await t.test('a resource that could not be deleted is never forgotten', async (t) => {
    const d = await rig.install({ network, web: machine() })
    faults.set('delete machine', new Error('The name cannot be resolved.'))
    await d.run('uninstall', { ignore_failure: true })
    t.strictSame(rig.kinds(), ['machine', 'network'])
    await t.rejects(deleteDeployment(engine, await d.record(), true), /it still has network \S+, machine web-/)
    faults.clear()
    await d.run('uninstall')
    t.strictSame([rig.kinds(), await d.ledger()], [[], []])
    await deleteDeployment(engine, await d.record(), false)
  })

  await t.test('what is adopted is used, and never deleted', async (t) => {
    const { id } = cloud.create('network', 'theirs', { cidr: '10.9.0.0/16' })
    const adopted = (resource_id: string) => ({
      ...network,
      properties: { ...network.properties, use_external_resource: true, resource_id },
    })
    const d = await rig.install({ network: adopted(id), web: machine() })
    t.match((await d.instance('network')).runtimeProperties, { id, cidr: '10.9.0.0/16' })
    t.equal(cloud.all('machine')[0].spec.network, id)
    await d.run('uninstall')
    t.strictSame([...cloud.things.keys()], [id])
    await t.rejects(rig.install({ network: adopted('network-0') }), /simulated has no network 'network-0' to adopt/)
  })

  await t.test('a cloud that refuses the credential is named before anything is made', async (t) => {
    const d = await rig.deploy({
      node_templates: { network: { ...network, properties: { cloud: { iaas: 'simulated', password: 'revoked' } } } },
    })
    await t.rejects(d.start('install'), /The password is wrong/)
    const unknown = await rig.deploy({
      node_templates: { network: { ...network, properties: { cloud: { iaas: 'nimbus' } } } },
    })
    await t.rejects(unknown.start('install'), /no IaaS plugin named 'nimbus'/)
  })

  await t.test(
    "uninstall names the provider's disks, and removes all that it asked for only when told to",
    async (t) => {
      const d = await withCluster()
      const subject = { kind: 'PersistentVolumeClaim', namespace: 'shop', name: 'orders', uid: '1' }
      await d.request('machine', 'node', 'pool', { type: 'small', zone: 'a' })
      await d.request('volume', 'disk', 'network', { zone: 'a', sizeBytes: 2 ** 30, retain: false }, { subject })
      await Promise.all([d.reaches('node', 'ready'), d.reaches('disk', 'ready')])
      await d.request('attachment', 'link', 'disk', { machine: (await d.row('node')).key })
      await d.reaches('link', 'ready')

      await t.rejects(d.start('uninstall'), { details: { disks: [/^disk \(1 GiB, of claim shop\/orders/] } })
      t.strictSame(rig.kinds(), ['machine', 'machine', 'network', 'volume'])
      const { key: parent } = await d.row('network')
      await d.run('uninstall', { delete_volumes: 'true' })
      t.strictSame([rig.kinds(), await d.ledger()], [[], []])
      const late = { kind: 'volume', name: 'late', parent, spec: { zone: 'a', sizeBytes: 1 } } as const
      await t.rejects(requestResource(engine, d.record, late), /has no cluster, or it is being uninstalled/)
    },
  )

  await t.test(
    "a provider touches only its own deployment's resources, and only those that it asked for",
    async (t) => {
      const [mine, theirs] = [await withCluster(), await withCluster()]
      await t.rejects(releaseResource(engine, mine.record, (await mine.row('machine')).key), {
        code: 'forbidden_error',
      })
      await t.rejects(releaseResource(engine, mine.record, (await theirs.row('machine')).key), {
        code: 'not_found_error',
      })
      await t.rejects(mine.request('machine', 'loose', 'network', { type: 'small', zone: 'a' }), /must be a pool/)
    },
  )

  await t.test('a resource is lost only when the cloud says so', async (t) => {
    const d = await withCluster()
    const { key } = await d.request('machine', 'node', 'pool', { type: 'small', zone: 'a' })
    await d.reaches('node', 'ready')
    cloud.delete((await d.row('node')).state.id as string)
    const check = async () => {
      await requestCheck(engine, d.record, key)
      await until(async () => !(await d.row('node')).checkWanted)
      return (await d.row('node')).phase
    }
    faults.set('find machine', new Error('The network is down.'))
    t.equal(await check(), 'ready')
    faults.clear()
    t.equal(await check(), 'lost')
  })

  await t.test('sweep finds what has our tags and no owner, and deletes it when told to', async (t) => {
    const d = await rig.install({ network, web: machine() })
    const { key } = (await d.ledger()).find(({ kind }) => kind === 'machine')
    const strays = [cloud.create('machine', key, {}).id, cloud.create('volume', 'forgotten', {}).id]
    const found = async (remove: boolean) => [
      ...new Set((await sweep(engine, DEFAULT_TENANT, remove, NEVER)).strays.map(({ id }) => id)),
    ]
    t.strictSame(await found(false), strays)
    t.equal(cloud.things.size, 4)
    t.strictSame(await found(true), strays)
    t.strictSame([await found(false), rig.kinds()], [[], ['machine', 'network']])
  })
})
