// An upgrade across a minor version of Kubernetes, under traffic, with its manager killed halfway.
import { hash } from 'node:crypto'
import t from 'tap'
import { clusterIn, eventually, isReady, openStory, request, steadily } from '../e2e/clusters.ts'
import { database, web } from '../e2e/workloads.ts'
import { EARLIER_KUBERNETES as FROM } from '../support/cache.ts'

const TO = '1.34.3'

const { home, step } = openStory(t, 'kube')
const kube = clusterIn(home, 'kube')
const service = (name: string) => ({
  metadata: { name },
  spec: { type: 'LoadBalancer', selector: { app: name }, ports: [{ port: 80, targetPort: 8080 }] },
})
const kubelets = async () =>
  (await kube.read('nodes')).items.filter(isReady).map(({ status }) => status.nodeInfo.kubeletVersion)
const server = async () => JSON.parse(await kube.kubectl('get', '--raw', '/version')).gitVersion
const upgradeTo = (version: string) => home.attempt(['clusters', 'upgrade', 'kube', '--kubernetes-version', version])

await step('what cannot work is refused before anything changes', async (t) => {
  await kube.install({ inputs: [`kubernetes_version=${FROM}`, 'min_workers=3', 'max_workers=3'] })
  t.match(await server(), FROM)
  t.match(await upgradeTo('1.35.0'), { code: 1, stderr: /cannot skip a minor version/ })
  t.match(await upgradeTo('1.34.999'), { code: 1, stderr: /No source has kubeadm 1.34.999/ })
  t.match(await home.json('clusters', 'status', 'kube'), { kubernetes_version: FROM, outdated_machines: { length: 0 } })
})

await step('no request fails, and no record is lost', async (t) => {
  await kube.apply('Deployment', web(3))
  await kube.apply('PodDisruptionBudget', {
    metadata: { name: 'web' },
    spec: { maxUnavailable: 1, selector: { matchLabels: { app: 'web' } } },
  })
  await kube.apply(
    'StatefulSet',
    database({
      metadata: { name: 'data' },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '64Mi' } } },
    }),
  )
  await kube.apply('Service', service('web'), service('db'))
  await kube.kubectl('rollout', 'status', 'deployment/web', '--timeout=200s')
  const [front, back] = [await kube.addressOf('web'), await kube.addressOf('db')]
  await eventually(() => Promise.all([request(front), request(back)]))

  const acknowledged: number[] = []
  const stopReading = steadily(t, 50, () => request(front))
  const stopWriting = steadily(t, 200, (index) =>
    request(back, `/cgi-bin/run?${index}`).then((reply) => reply === 'stored' && acknowledged.push(index)),
  )
  const versions = new Set<string>()
  const stopWatching = steadily(t, 1000, async () =>
    versions.add(`${(await kubelets()).some((one) => one.includes(TO))} ${await server()}`),
  )

  const upgrading = home.start(['clusters', 'upgrade', 'kube', '--kubernetes-version', TO])
  await eventually(() => upgrading.printed.stdout.match(/Replacing/g).length === 2)
  process.kill(home.manager().pid, 'SIGKILL')
  await eventually(() => home.slipway('status'))
  t.match(await upgrading.ended, { code: 0, stdout: /Resuming 'upgrade_cluster'[^]*Upgraded kube/ })

  await kube.readyPod('db-0')
  const [reads, writes] = [await stopReading(), await stopWriting(), await stopWatching()]
  t.comment(`${reads.sent} requests; ${acknowledged.length} of ${writes.sent} records acknowledged`)
  t.same(reads.faults, [])
  const records = await kube.kubectl('exec', 'db-0', '--', 'cat', '/data/records')
  t.ok(acknowledged.length > 100)
  t.same(
    acknowledged.filter((index) => !records.includes(`${index} ${hash('md5', String(index))}\n`)),
    [],
  )

  t.match(await server(), TO)
  t.match(await kubelets(), [TO, TO, TO])
  t.notMatch([...versions].join(), `true v${FROM}`, 'no node was ahead of the control plane')
  await eventually(async () => (await kube.ledger('machine')).length === 4)
  t.same(await home.json('resources', 'sweep'), { strays: [], retained: [], failures: [] })
  t.match(await home.json('deployments', 'inputs', 'kube'), { kubernetes_version: TO })
  t.match(await upgradeTo(FROM), { code: 1, stderr: /cannot go down/ })
})
