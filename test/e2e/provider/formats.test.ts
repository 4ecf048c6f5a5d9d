// A provider marks what it manages, and leaves alone what a later release has written.
import t from 'tap'
import { FORMAT_MARKS, VERSION } from '../../../plugins/sdk/release.ts'
import { runProvider } from '../../../services/provider/index.ts'
import { NEVER } from '../../support/rig.ts'
import { claim, pathOf, service, storageClass } from './objects.ts'
import { stories } from './world.ts'

const story = await stories(t)

const LATER = { 'slipway.io/format': '2', 'slipway.io/written-by': '7.1.0' }
const WHY = `written by Slipway 7.1.0, in format 2. This is ${VERSION}, which reads up to format 1, and so changes nothing. Run Slipway 7.1.0 or later.`
const LEASE = pathOf('leases', 'kube-system', 'slipway-provider')

await story('an older provider changes no object', async (t, world) => {
  world.ledger.setPool('workers')
  const stop = world.startProvider()
  for (const name of ['theirs', 'ours']) await world.create('services', service(name))
  await world.create('storageclasses', storageClass('at-once'))
  await world.create('persistentvolumeclaims', claim('data', { storageClassName: 'at-once' }))
  const { volumeName } = (await world.bound('data')).spec
  for (const name of ['theirs', 'ours']) await world.addressOf(name)
  const managed = async () => [
    await world.get('services', 'theirs'),
    await world.get('persistentvolumes', volumeName),
    await world.plane.call('GET', LEASE),
  ]
  for (const { kind, metadata } of await managed()) t.has(metadata.annotations, FORMAT_MARKS, `a ${kind} is marked`)
  await stop()

  await world.patch('services', 'theirs', { metadata: { annotations: LATER } })
  await world.patch('persistentvolumes', volumeName, { metadata: { annotations: LATER } })
  await world.patch('services', 'ours', {
    metadata: { annotations: { 'slipway.io/format': null, 'slipway.io/written-by': null } },
  })
  for (const name of ['theirs', 'ours']) await world.delete('services', name)
  await world.delete('persistentvolumeclaims', 'data')
  await world.when('persistentvolumes', volumeName, ({ status }) => status.phase === 'Released')
  await world.plane.call('PATCH', LEASE, { metadata: { annotations: LATER } })
  const before = await managed()

  const kubeconfig = world.plane.kubeconfig('provider')
  await t.rejects(runProvider({ kubeconfig, ledger: world.ledger, log: world.logAs('older') }, NEVER), {
    message: `Lease kube-system/slipway-provider was ${WHY}`,
  })
  t.strictSame(await managed(), before)
  t.equal((await world.list('services')).length, 2, 'under a later Lease it does nothing at all')

  await world.plane.call('DELETE', LEASE)
  world.startProvider()
  await world.exactly(1, 'services')
  t.pass("what an earlier release made, with no marks, is still the provider's own")
  t.equal(await world.event('WrittenByLaterRelease', 'theirs'), `It was ${WHY}`)
  t.equal(await world.event('WrittenByLaterRelease', volumeName), `It was ${WHY}`)
  t.strictSame((await managed()).slice(0, 2), before.slice(0, 2))
  t.same([world.ledger.live('load_balancer').length, world.ledger.live('volume').length], [1, 1])
})
