// A manager's snapshot is restored into an empty one, which takes the running cluster over.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { openHome } from '../support/cli.ts'
import { buildImage } from '../support/images.ts'
import { cloudOf, clusterIn, eventually, isReady, openStory, request, storyIn } from './clusters.ts'
import { database, web } from './workloads.ts'

const { home: former } = openStory(t, 'kube')
const { home, step } = storyIn(t, openHome(t), 'kube')
const [before, kube] = [clusterIn(former, 'kube'), clusterIn(home, 'kube')]
const backup = join(former.folder, 'backup.db.gz')

const keysIn = async (one: typeof home) =>
  (await one.json('resources', 'list', '-d', 'kube'))
    .filter(({ kind }) => kind !== 'route' && kind !== 'attachment')
    .map(({ kind, key }) => `${kind} ${key}`)
    .sort()
const service = (name: string, annotations = {}) => ({
  metadata: { name, annotations },
  spec: { type: 'LoadBalancer', selector: { app: 'web' }, ports: [{ port: 80, targetPort: 8080 }] },
})
let made: string[]
let address: string

await step('the former manager goes on after its snapshot', async (t) => {
  await before.install({})
  await before.apply('Service', service('brief'))
  await before.addressOf('brief')
  await former.slipway('snapshots', 'create', '-o', backup)

  await before.kubectl('delete', 'service', 'brief')
  await before.apply('Deployment', web(2, 0))
  await before.apply('Service', service('web', { 'slipway.io/lb-address': 'shop' }))
  await before.apply(
    'StatefulSet',
    database({
      metadata: { name: 'data' },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '64Mi' } } },
    }),
  )
  await before.readyPod('db-0')
  await before.kubectl('rollout', 'status', 'deployment/web', '--timeout=200s')
  await eventually(() => before.kubectl('exec', 'db-0', '--', 'sh', '-c', 'echo kept >/data/note').then(() => true))
  await before.apply('VolumeSnapshot', {
    apiVersion: 'snapshot.storage.k8s.io/v1',
    metadata: { name: 'shot' },
    spec: { source: { persistentVolumeClaimName: 'data-db-0' } },
  })
  await eventually(async () => (await before.read('volumesnapshot', 'shot')).status.readyToUse)
  address = await before.addressOf('web')
  t.match(await eventually(() => request(address)), /^web-/)
  made = await keysIn(former)
})

await step("a cluster's own administrator cannot stop it", async (t) => {
  const lease = ['lease/slipway-provider', '-n', 'kube-system']
  const mandate = (await before.read(...lease)).metadata.annotations['slipway.io/mandate']
  await before.kubectl('annotate', '--overwrite', ...lease, `slipway.io/mandate=${mandate} in term 9999999999999`)
  await eventually(() => /has taken the cluster over/.test(readFileSync(join(former.home, 'manager.log'), 'utf8')))
  t.equal((await former.json('snapshots', 'status')).standing, 'acting')
  await before.kubectl('annotate', '--overwrite', ...lease, `slipway.io/mandate=${mandate}`)
  await eventually(async () => (await before.read(...lease)).spec.holderIdentity)
})

await step('a restored manager only observes', async (t) => {
  await home.slipway('snapshots', 'restore', backup, '--key-file', join(former.home, 'secret.key'))
  t.match(await home.json('clusters', 'status', 'kube'), { trouble: null })
  t.match(await home.attempt(['clusters', 'scale', 'kube', '--min', '3']), { code: 1, stderr: /only observes/ })
  t.match(await home.attempt(['status']), { code: 1, stdout: /only observes/ })
  t.same(await keysIn(former), made)
})

await step('it takes over, and adopts what was made since, though the former cannot be told', async (t) => {
  const { is_former_stopped, adopted, unknown, warnings } = await home.json(
    'snapshots',
    'take-over',
    '--former',
    'http://127.0.0.1:1',
  )
  t.same({ is_former_stopped, unknown, warnings }, { is_former_stopped: false, unknown: [], warnings: [] })
  t.same(
    adopted.map(({ kind }) => kind),
    ['machine', 'volume', 'snapshot', 'address', 'load_balancer'],
  )
  t.equal((await former.json('snapshots', 'status')).standing, 'superseded', 'the cluster has told it')
  t.match(await former.attempt(['uninstall', 'kube', '-p', 'delete_volumes=true']), {
    code: 1,
    stderr: /Another manager has taken over/,
  })

  await kube.logIn()
  await eventually(
    async () => (await keysIn(home)).join() === made.join() && (await kube.ledger('attachment')).length === 1,
  )
  await eventually(async () => (await kube.ledger('load_balancer'))[0].spec.members.length === 2)
  t.equal(await kube.addressOf('web'), address)
  t.match(await request(address), /^web-/)
  t.equal(await kube.kubectl('exec', 'db-0', '--', 'cat', '/data/note'), 'kept\n')
  const image = buildImage(home.folder, { tag: 'slipway.local/tools:1', copies: {} })
  t.equal(
    (await home.slipway('clusters', 'load-image', 'kube', image)).match(/Loaded the image on/g).length,
    2,
    'it can log in to both nodes',
  )
})

await step('the cluster then scales, and uninstalls cleanly', async (t) => {
  await former.slipway('stop')
  t.equal((await former.json('snapshots', 'status')).standing, 'superseded', 'a restart does not bring the former back')
  await kube.kubectl('scale', 'deployment/web', '--replicas=3')
  await eventually(async () => (await kube.read('nodes')).items.filter(isReady).length === 3)
  t.equal((await keysIn(home)).length, made.length + 1)
  await home.slipway('uninstall', 'kube', '-p', 'delete_volumes=true')
  t.same(cloudOf(former).holdings(), [])
  t.same(await home.json('resources', 'sweep'), { strays: [], retained: [], failures: [] })
  t.notMatch(readFileSync(join(home.home, 'manager.log'), 'utf8'), '"level":"error"')
})
