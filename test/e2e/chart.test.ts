// The chart on a local cluster, installed by the manual's own commands.
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { load } from 'js-yaml'
import t from 'tap'
import { VERSION } from '../../plugins/sdk/release.ts'
import { selfSigned } from '../support/certificate.ts'
import { inCheckout, openHome } from '../support/cli.ts'
import { blockWith, shellIn, textOf } from '../support/docs.ts'
import { buildImage, postgresRecipe, redisRecipe, slipwayRecipe } from '../support/images.ts'
import { archiveOf, scriptNode } from '../support/manager.ts'
import { valueIn } from '../support/metrics.ts'
import { isAlive, providersOf } from '../support/processes.ts'
import { clusterIn, eventually, storyIn } from './clusters.ts'
import { claim, service, sized } from './provider/objects.ts'
import { idler } from './workloads.ts'

/** This computer, as the machines see it. */
const HOST = '10.77.0.2'
const PAGE = 'docs/production.md'
const VALUES = load(textOf('deploy/helm/slipway/values.yaml'))

// One certificate serves the manager that builds the cluster, and the one that then runs in it.
const tls = { SLIPWAY_TLS_CERT: 'tls.crt', SLIPWAY_TLS_KEY: 'tls.key', SLIPWAY_PORT: '7470' }
const { home, step } = storyIn(t, openHome(t, tls), 'kube')
const { cert, key } = selfSigned(`IP:${HOST},DNS:slipway-manager`)
const put = (name: string, content: string | Buffer) => writeFileSync(join(home.folder, name), content)
put('tls.crt', cert)
put('tls.key', key)
symlinkSync(inCheckout('deploy'), join(home.folder, 'deploy'))

const kube = clusterIn(home, 'kube')
const shell = await shellIn(home, { KUBECONFIG: kube.kubeconfig })
const kubectl = (...args: string[]) => kube.kubectl('--namespace', 'slipway-system', ...args)
const inManager = (...args: string[]) => kubectl('exec', 'slipway-manager-0', '-c', 'manager', '--', ...args)
const metricsOf = (pod: string) =>
  kubectl('get', '--raw', `/api/v1/namespaces/slipway-system/pods/${pod}:9470/proxy/metrics`)
const pods = async () => JSON.parse(await kubectl('get', 'pods', '--output', 'json')).items
const upgrade = (...values: string[]) =>
  shell([
    `helm upgrade slipway deploy/helm/slipway -n slipway-system --wait --timeout 10m --reuse-values --set ${values.join()}`,
  ])

/** Installs a script that says who it is, and whether it can read the process that holds the master key. */
async function whoRunsScripts(id: string) {
  const script =
    'echo "I am $(id -u), and the key is $(cat /proc/1/environ >/dev/null 2>&1 && echo open || echo closed)"'
  const archive = archiveOf({ node_templates: { node: scriptNode() } }, { 'create.sh': script }).toString('base64')
  const printed = await inManager(
    'bash',
    '-ec',
    `base64 -d <<<${archive} >/tmp/${id}.tgz; slipway install /tmp/${id}.tgz`,
  )
  return /I am .*/.exec(printed)[0]
}

await step('a manager, a worker, PostgreSQL and Redis start under the restricted policy', async (t) => {
  await kube.install({ inputs: ['worker_types=[large]'] })
  const tag = `registry.example.com/slipway:${VERSION}`
  // IMAGE names an archive with that tag, which the Dockerfile has made.
  const images = [
    process.env.IMAGE ?? buildImage(home.folder, slipwayRecipe(tag, join(home.folder, 'assembled'))),
    buildImage(home.folder, postgresRecipe(VALUES.postgresql.image)),
    buildImage(home.folder, redisRecipe(VALUES.redis.image)),
  ]
  for (const image of images) await home.slipway('clusters', 'load-image', 'kube', image)

  t.match(await shell(blockWith(PAGE, 'helm install slipway')), /Store +Active/)
  t.strictSame(
    (await pods()).map(({ status }) =>
      status.containerStatuses.map(({ ready, restartCount }) => [ready, restartCount]),
    ),
    [1, 2, 3, 4].map(() => [[true, 0]]),
  )
  t.equal(valueIn(await metricsOf('slipway-manager-0'), 'slipway_workers'), 2)
  t.notMatch(await kubectl('logs', 'slipway-worker-0', '-c', 'worker'), /Redis failed/)
})

await step('it serves its API and its console over TLS, and runs blueprints', async (t) => {
  const password = /ADMIN_PASSWORD=(.*)/.exec(readFileSync(join(home.folder, 'slipway.env'), 'utf8'))[1]
  const fromWorker = (...args: string[]) => kubectl('exec', 'slipway-worker-0', '-c', 'worker', '--', ...args)
  await fromWorker('bash', '-c', 'echo "$0" >/tmp/ca.crt', cert)
  const client = [
    'SLIPWAY_URL=https://slipway-manager:7470',
    'SLIPWAY_CA_CERT=/tmp/ca.crt',
    `SLIPWAY_PASSWORD=${password}`,
  ]
  t.match(await fromWorker('env', ...client, 'slipway', 'install', 'slipway:hello'), 'Hello, world!')
  const page = 'fetch("https://slipway-manager:7470/").then((reply) => reply.text()).then(console.log)'
  t.match(await fromWorker('env', 'NODE_EXTRA_CA_CERTS=/tmp/ca.crt', 'node', '-e', page), '<title>Slipway')
  t.equal(await whoRunsScripts('plain'), 'I am 65532, and the key is open')
})

await step('an upgrade keeps what was stored, and can keep scripts from the key', async (t) => {
  await inManager('slipway', 'secrets', 'create', 'word', '-s', 'kept')
  await kube.kubectl(
    'label',
    '--overwrite',
    'namespace',
    'slipway-system',
    'pod-security.kubernetes.io/enforce=baseline',
  )
  await kubectl('delete', 'pod', 'slipway-postgresql-0')
  await upgrade('manager.isolateScripts=true')
  t.match(await inManager('slipway', 'secrets', 'get', 'word'), 'kept')
  t.equal(await inManager('bash', '-c', '[ -k /tmp ] && echo sticky'), 'sticky\n')
  t.equal(await whoRunsScripts('isolated'), 'I am 65534, and the key is closed')
  await shell(['helm uninstall slipway -n slipway-system --wait'])
  t.equal(JSON.parse(await kubectl('get', 'pvc', '--output', 'json')).items.length, 3, 'an uninstall leaves the disks')
})

await step("a provider in the cluster stands by, and serves it when the manager's own hangs", async (t) => {
  await home.slipway('users', 'create', 'provider', '-p', 'a pass: $(word)', '-t', 'default_tenant', '-l', 'user')
  put('provider.env', 'cfy_user=provider\ncfy_password=a pass: $(word)\ncfy_tenant=default_tenant\n')
  await shell(blockWith(PAGE, 'helm install kube').map((line) => line.replace('slipway.example.com', `${HOST}:7470`)))
  const { name } = (await pods()).find(({ metadata }) => metadata.name.startsWith('kube-provider')).metadata
  const leading = async () => valueIn(await metricsOf(name), 'slipway_provider_leading')
  t.equal(await leading(), 0)

  const [own] = providersOf(home.manager().pid)
  process.kill(own, 'SIGSTOP')
  t.teardown(() => isAlive(own) && process.kill(own, 'SIGCONT'))
  await eventually(leading)
  await kube.apply('Service', service('shop'))
  await kube.apply('PersistentVolumeClaim', claim('notes', sized('8Mi')))
  await kube.apply('Pod', idler('writer', 'notes'))
  await kube.addressOf('shop')
  await kube.readyPod('writer')
  await home.slipway('clusters', 'scale', 'kube', 'workers', '--min', '2')
  await eventually(async () => (await kube.read('nodes')).items.filter(({ spec }) => spec.providerID).length === 2)
  t.notMatch(await kubectl('logs', name), /forbidden|pass:/)
})
