// A cluster outlives its certificates, and the loss of its control plane's machine.
import { X509Certificate } from 'node:crypto'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { connect } from 'node:tls'
import t from 'tap'
import { apartFrom } from '../support/workloads.ts'
import { cloudOf, clusterIn, eventually, isReady, openStory } from './clusters.ts'
import { idler } from './workloads.ts'

const { home, step } = openStory(t, 'kube')
const kube = clusterIn(home, 'kube')

const claim = (name: string) => ({
  metadata: { name },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '64Mi' } } },
})
async function keep(name: string, text: string, spec = {}) {
  await kube.apply('PersistentVolumeClaim', claim(name))
  const pod = idler(name, name, spec)
  await kube.apply('Pod', { ...pod, metadata: { name, labels: { app: 'keeper' } } })
  await kube.readyPod(name)
  await eventually(() =>
    kube.kubectl('exec', name, '--', 'sh', '-c', `echo ${text} >/data/note && sync`).then(() => true),
  )
}
const noteOf = (name: string) =>
  eventually(async () => (await kube.kubectl('exec', name, '--', 'cat', '/data/note')).trim())
const endpoint = async () => (await home.json('deployments', 'outputs', 'kube')).endpoint.value
const snapshots = () => home.json('clusters', 'snapshot', 'kube', '--list')

async function servingUntil() {
  const { hostname: host, port } = new URL(await endpoint())
  const socket = connect({ host, port: Number(port), rejectUnauthorized: false })
  await once(socket, 'secureConnect')
  const { validTo } = new X509Certificate(socket.getPeerCertificate().raw)
  socket.destroy()
  return Date.parse(validTo)
}

await step('certificates of 90 seconds are renewed, also while the manager is away', async (t) => {
  await kube.install({ cluster: 'certificate_lifetime: 90s\n      snapshot_every: 10s\n      snapshots_kept: 2' })
  const [first, installedAt] = [await servingUntil(), Date.now()]
  t.ok(first < installedAt + 90_000)
  await keep('early', 'precious')
  await eventually(async () => (await servingUntil()) > first)
  t.ok(Date.now() > first - 31_000, 'not before two thirds of their life')
  t.match(await eventually(async () => [await snapshots()].find(({ length }) => length === 2)), [
    { reason: 'scheduled' },
    { reason: 'scheduled' },
  ])

  // Long enough for all the credentials that the manager holds to expire.
  await home.slipway('stop')
  await sleep(95_000)
  await eventually(() => kube.kubectl('run', 'probe', '--image=none').then(() => true))
  const reported = await eventually(async () => (await kube.read('pod', 'probe')).status.containerStatuses)
  t.match(reported, [{ name: 'probe' }], 'a pod is still scheduled, and its kubelet reports on it')
  await kube.kubectl('delete', 'pod', 'probe', '--wait=false')
  await eventually(() => kube.logIn().then(() => true))
  t.equal(await noteOf('early'), 'precious')
  await keep('renewed', 'fresh')
  t.equal(await noteOf('renewed'), 'fresh', 'the provider, the scheduler and the controllers still work')
  const lookUp = () => kube.kubectl('exec', 'early', '--', 'nslookup', 'late.default.svc.cluster.local')
  await kube.kubectl('create', 'service', 'clusterip', 'late', '--tcp=80')
  t.match(await eventually(lookUp), /Address: 10\.96\./, 'and so does DNS')
})

await step('a control plane that stands is not put back unasked', async (t) => {
  await kube.install({ cluster: 'snapshot_every: never' }, '--update')
  t.ok((await servingUntil()) > Date.now() + 360 * 86_400_000)
  await kube.kubectl('create', 'secret', 'generic', 'hush', '--from-literal=word=open-sesame')
  const [taken] = await home.json('clusters', 'snapshot', 'kube')
  t.match(taken, { reason: 'asked for', kubernetes_version: '1.34.3' })
  t.match(await home.attempt(['clusters', 'restore', 'kube']), {
    code: 1,
    stderr: /A machine still holds the control plane.*--roll-back/,
  })
  t.match(await home.attempt(['clusters', 'restore', 'kube', '--snapshot', 'x']), {
    code: 1,
    stderr: `It has: ${taken.id}`,
  })
})

await step('one whose machine is destroyed comes back at its address, with its volumes', async (t) => {
  await keep('later', 'afterthought', apartFrom('keeper'))
  const [address, disks, machines] = [await endpoint(), await kube.ledger('volume'), await kube.ledger('machine')]
  const newcomer = (await kube.read('pod', 'later')).spec.nodeName
  const orphan = disks.find(({ subject }) => subject.name === 'later')
  await cloudOf(home).remove(
    'machine',
    machines.find(({ owner }) => owner !== 'provider'),
  )
  t.match(await home.attempt(['executions', 'start', 'heal', '-d', 'kube']), {
    code: 1,
    stderr: /clusters restore kube/,
  })

  const told = await home.slipway('clusters', 'restore', 'kube')
  t.equal(await endpoint(), address)
  t.match(
    told,
    `does not know the disk of PersistentVolumeClaim default/later. It is kept: a PersistentVolume with the volumeHandle ${orphan.key}`,
  )
  t.match(told, `did not know the machine ${newcomer}`)
  t.equal(await noteOf('early'), 'precious', 'with the kubeconfig from before')
  t.equal(atob((await kube.read('secret', 'hush')).data.word), 'open-sesame')
  await eventually(async () => (await kube.read('nodes')).items.filter(isReady).length === 2)

  const volume = {
    capacity: { storage: '64Mi' },
    accessModes: ['ReadWriteOnce'],
    storageClassName: '',
    csi: { driver: 'csi.slipway.io', volumeHandle: orphan.key, fsType: 'ext4' },
  }
  await kube.apply('PersistentVolume', { metadata: { name: 'found' }, spec: volume })
  await kube.apply('PersistentVolumeClaim', {
    ...claim('found'),
    spec: { ...claim('').spec, storageClassName: '', volumeName: 'found' },
  })
  await kube.apply('Pod', idler('found', 'found', { nodeSelector: { 'kubernetes.io/hostname': newcomer } }))
  t.equal(await noteOf('found'), 'afterthought', 'the disk that it did not know is whole, and the machine works')
  const { podIP } = (await kube.readyPod('found')).status
  t.match(await kube.kubectl('exec', 'early', '--', 'ping', '-c1', '-W5', podIP), '1 packets received')
  const keysOf = (rows) => rows.map(({ key }) => key).sort()
  t.same(keysOf(await kube.ledger('machine')), keysOf(machines))
  t.same(keysOf(await kube.ledger('volume')), keysOf(disks))
  await home.slipway('executions', 'start', 'check_status', '-d', 'kube')
})
