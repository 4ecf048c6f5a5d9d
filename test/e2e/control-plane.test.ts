// The blueprint of the public clouds, on local: a control plane that grows to three machines and outlives one of them.
import { cpSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { inCheckout, openHome } from '../support/cli.ts'
import { startIssuer } from '../support/issuer.ts'
import { movingImage, SECOND } from '../support/moving-image.ts'
import { startRegistry } from '../support/registry.ts'
import { cloudOf, clusterIn, eventually, isReady, storyIn } from './clusters.ts'

/** This computer, as the machines see it. */
const HOST = '10.88.0.2'

const { settings, publishImage } = movingImage(t)
const { home, step } = storyIn(t, openHome(t, settings), 'kube')
const kube = clusterIn(home, 'kube')
const folder = join(home.folder, 'blueprint')
cpSync(inCheckout('blueprints/kubernetes'), folder, { recursive: true })
writeFileSync(
  join(folder, 'three.yaml'),
  `tosca_definitions_version: cloudify_dsl_1_5
imports: [cloud-cluster.yaml]
inputs: { image: { default: debian-12 }, control_plane_type: { default: large }, worker_types: { default: [small] } }
node_templates:
  network:
    type: slipway.nodes.Network
    properties: { cloud: { iaas: local, zones: [a, b, c] }, cidr: 10.88.0.0/24 }`,
)

const inputs = { min_workers: 0 }
function install(more: object) {
  const file = join(home.folder, 'inputs.json')
  writeFileSync(file, JSON.stringify({ ...inputs, ...more }))
  return home.attempt(['install', join(folder, 'three.yaml'), '-b', 'kube', '-i', file, '--update'])
}
async function update(t, more: object) {
  const { code, stdout, stderr } = await install(Object.assign(inputs, more))
  t.equal(code, 0, 'it installs', { stdout, stderr })
}
const planeMachines = async () => (await kube.ledger('machine')).filter(({ owner }) => owner !== 'provider')
const addressesOf = (machines) => machines.map(({ state }) => state.privateAddress).sort()
const dnsServers = async () =>
  (await kube.read('endpointslice/kube-dns', '-n', 'kube-system')).endpoints
    .flatMap(({ addresses }) => addresses)
    .sort()
const awaitDnsOn = (machines) => eventually(async () => `${await dnsServers()}` === `${addressesOf(machines)}`)

await step('one machine stands behind a balancer', async (t) => {
  await update(t, {})
  await kube.logIn()
  const { address } = (await kube.ledger('load_balancer')).find(({ spec }) => !spec.internal).state
  t.has(await home.json('deployments', 'outputs', 'kube'), { endpoint: { value: `https://${address}:6443` } })
  await kube.kubectl('create', 'configmap', 'early')
})

await step('it grows to three, in three zones, and takes add-ons in place', async (t) => {
  const [issuer, registry] = [await startIssuer(t.parent, HOST), await startRegistry(t.parent, HOST)]
  await update(t, {
    control_plane_count: 3,
    metrics_server: true,
    registry_mirrors: { 'Docker.io': registry },
    oidc: { issuer_url: issuer.url, client_id: 'kube', ca_certificate: issuer.certificate.replaceAll('\n', '\r\n') },
  })
  t.strictSame((await planeMachines()).map(({ state }) => state.zone).sort(), ['a', 'b', 'c'])
  const { machines } = await home.json('clusters', 'status', 'kube')
  t.strictSame(
    machines.filter(({ pool }) => !pool).map(({ cost_per_hour }) => cost_per_hour),
    [0.05, 0.05, 0.05],
  )

  const { server, 'certificate-authority-data': authority } = JSON.parse(
    await kube.kubectl('config', 'view', '--raw', '-o', 'jsonpath={.clusters[0].cluster}'),
  )
  writeFileSync(join(home.folder, 'ca.crt'), atob(authority))
  const flags = ['--kubeconfig=/dev/null', `--server=${server}`, '--certificate-authority=ca.crt']
  const whoIs = async (claims: object) =>
    JSON.parse(await kube.kubectl(...flags, `--token=${issuer.issue(claims)}`, 'auth', 'whoami', '-o', 'json')).status
  t.has(await eventually(() => whoIs({ aud: 'kube', sub: 'someone', groups: ['system:masters'] })), {
    userInfo: { username: 'oidc:someone', groups: ['oidc:system:masters'] },
  })
  await t.rejects(whoIs({ aud: 'another', sub: 'someone' }), /Unauthorized/)

  const asMetrics = '--as=system:serviceaccount:kube-system:metrics-server'
  t.match(await kube.kubectl('auth', 'can-i', 'get', 'nodes', '--subresource=metrics', asMetrics), /yes/)
  t.ok(await kube.read('apiservice/v1beta1.metrics.k8s.io'))
})

await step('a node pulls through the mirror', async (t) => {
  await kube.kubectl('run', 'probe', '--image=busybox:1', '--', 'sleep', 'infinity')
  t.ok(await kube.readyPod('probe'))
})

await step('it outlives its first machine, which heal replaces', async (t) => {
  const { controlPlane } = (await kube.ledger('cluster'))[0].spec
  await cloudOf(home).remove('machine', { key: controlPlane })
  const others = (await planeMachines()).filter(({ key }) => key !== controlPlane)
  await awaitDnsOn(others)
  await kube.kubectl('create', 'configmap', 'late')
  const lookUp = () => kube.kubectl('exec', 'probe', '--', 'nslookup', 'kubernetes.default.svc.cluster.local')
  t.match(await eventually(lookUp), '10.96.0.1')

  await home.slipway('executions', 'start', 'heal', '-d', 'kube')
  const healed = await planeMachines()
  t.strictSame(healed.map(({ state }) => state.zone).sort(), ['a', 'b', 'c'])
  await awaitDnsOn(healed)

  // Only if the new machine has a vote, and the lost one none, are two of three left now.
  await cloudOf(home).remove('machine', others[0])
  await eventually(() => kube.kubectl('label', '--overwrite', 'configmap/early', 'configmap/late', 'seen=yes'))
})

await step('what would cost it its quorum is refused, and so is a wrong add-on', async (t) => {
  t.match(await install({ control_plane_type: 'xlarge' }), { code: 1, stderr: /with 0 of its 3 machines/ })
  t.match(await install({ control_plane_count: 1 }), { code: 1, stderr: /of its 3 machines/ })
  await home.slipway('executions', 'start', 'heal', '-d', 'kube')
  t.match(await install({ registry_mirrors: { 'docker.io': 'https://me:secret@mirror' } }), {
    code: 1,
    stderr: /registry_mirrors.docker.io.0: expected a URL with no login/,
  })
  await update(t, { metrics_server: false })
  t.equal(await kube.kubectl('get', 'deployments', '-n', 'kube-system', '-o', 'name'), '')
})

await step('an upgrade replaces its machines one by one, and then the workers', async (t) => {
  await update(t, { min_workers: 3 })
  await eventually(async () => (await kube.read('nodes')).items.filter(isReady).length === 3)
  await kube.kubectl('delete', 'pod', 'probe', '--now')
  publishImage(SECOND)
  const told = await home.slipway('clusters', 'upgrade', 'kube', '--replace-control-plane', '--at-once', '2')
  t.same(
    told.match(/Task (started|succeeded)(?= 'core.pool.replace')/g).map((line) => line.slice(5)),
    ['started', 'succeeded', 'started', 'started', 'succeeded', 'succeeded'],
    'the first goes alone',
  )
  const machines = await eventually(async () => [await kube.ledger('machine')].find(({ length }) => length === 6))
  t.same(new Set(machines.map(({ spec }) => spec.image)), new Set([SECOND]))
  t.ok(await kube.read('configmap/early'))
  await awaitDnsOn(await planeMachines())
})

await step('it is rolled back, and comes back from the loss of all its machines', async (t) => {
  const names = () => eventually(() => kube.kubectl('get', 'configmaps', '-l', 'seen', '-o', 'name'))
  await home.slipway('clusters', 'snapshot', 'kube')
  await kube.kubectl('delete', 'configmap/late')
  await home.slipway('clusters', 'restore', 'kube', '--roll-back')
  t.equal(await names(), 'configmap/early\nconfigmap/late\n')

  for (const machine of await planeMachines()) await cloudOf(home).remove('machine', machine)
  await home.slipway('clusters', 'restore', 'kube')
  t.equal(await names(), 'configmap/early\n', 'the newest snapshot is the one from before the roll-back')
  await awaitDnsOn(await planeMachines())
  await kube.kubectl('run', 'probe', '--image=busybox:1', '--', 'sleep', 'infinity')
  t.ok(await kube.readyPod('probe'))
})
