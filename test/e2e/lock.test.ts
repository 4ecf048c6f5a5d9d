// A machine image and a container tag both move after the install. Nothing follows them until a person says so.
import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { inCheckout, openHome } from '../support/cli.ts'
import { FIRST, HOLLOW, movingImage, SECOND } from '../support/moving-image.ts'
import { openRegistry } from '../support/registry.ts'
import { apartFrom } from '../support/workloads.ts'
import { cloudOf, clusterIn, eventually, isReady, storyIn } from './clusters.ts'

/** This computer, as the machines see it. */
const HOST = '10.89.0.2'
const TAG = 'shop/busybox:latest'

const { settings, publishImage } = movingImage(t)
const { home, step } = storyIn(t, openHome(t, settings), 'kube')
const kube = clusterIn(home, 'kube')

const pods = (app: string, more = {}) => ({
  selector: { matchLabels: { app } },
  template: {
    metadata: { labels: { app } },
    spec: {
      terminationGracePeriodSeconds: 0,
      containers: [{ name: 'main', image: TAG, command: ['sleep', 'infinity'] }],
      ...more,
    },
  },
})
const folder = join(home.folder, 'blueprint')
const file = join(folder, 'members.yaml')
cpSync(inCheckout('blueprints/kubernetes'), folder, { recursive: true })
function writeBlueprint(nodes: object) {
  const network = { type: 'slipway.nodes.Network', properties: { cloud: { iaas: 'local' }, cidr: '10.89.0.0/24' } }
  const inputs = {
    image: { default: 'debian-12' },
    control_plane_type: { default: 'large' },
    worker_types: { default: ['small'] },
    members: { type: 'integer', default: 3 },
  }
  const imports = ['cluster.yaml', 'slipway/kubernetes.yaml']
  writeFileSync(
    file,
    JSON.stringify({
      tosca_definitions_version: 'cloudify_dsl_1_5',
      imports,
      inputs,
      node_templates: { network, ...nodes },
    }),
  )
}
const MEMBERS = {
  type: 'slipway.nodes.KubernetesObject',
  properties: {
    definition: {
      apiVersion: 'apps/v1',
      kind: 'StatefulSet',
      metadata: { name: 'member' },
      spec: {
        replicas: { get_input: 'members' },
        podManagementPolicy: 'Parallel',
        ...pods('member', apartFrom('member')),
      },
    },
  },
  relationships: [{ type: 'cloudify.relationships.depends_on', target: 'workers' }],
}

const workers = async () =>
  (await kube.ledger('machine')).filter(({ owner, phase }) => owner === 'provider' && phase === 'ready')
const imageOf = ({ key }) =>
  JSON.parse(readFileSync(join(cloudOf(home).stateDir, `machine-${key}/record.json`), 'utf8')).image
const editionOf = async (pod: string) => (await kube.kubectl('exec', pod, '--', 'sh', '-c', 'echo $EDITION')).trim()
const upgrade = (...flags: string[]) => home.attempt(['clusters', 'upgrade', 'kube', ...flags])
let registry: Awaited<ReturnType<typeof openRegistry>>
let given: string[]

await step('the lock holds all that an install resolved', async (t) => {
  // The registry's address exists only once the network does.
  writeBlueprint({})
  await home.slipway('install', file, '-b', 'kube', '-i', 'min_workers=0')
  await kube.logIn()
  registry = await openRegistry(t.parent, HOST)
  writeBlueprint({ members: MEMBERS })
  const unmirrored = await home.attempt(['plan', file, '-b', 'kube'])
  t.match(unmirrored.stderr, `The image ${TAG} is not locked`, 'a plan names a tag that it cannot resolve')

  given = ['-b', 'kube', '-i', 'min_workers=3', '-i', `registry_mirrors={"docker.io": "${registry.url}"}`]
  t.equal((await home.attempt(['plan', file, ...given])).stderr, '')
  await home.slipway('install', file, '--update', ...given)
  const lock = await home.json('deployments', 'lock', 'kube')
  t.match(lock, {
    package: /^[\da-f]{64}$/,
    agent: /^[\da-f]{64}$/,
    'version/kubernetes': '1.34.3',
    [`container/${TAG}`]: registry.digestOf('busybox'),
    defaults: { 'slipway.nodes.KubernetesCluster': { pod_cidr: '10.244.0.0/16' } },
  })
  t.ok(Object.values(lock).includes(FIRST))
  t.equal(await home.slipway('deployments', 'outdated', 'kube'), 'Nothing has moved.\n')
  t.match(await upgrade(), { code: 0, stdout: 'kube is up to date.' })
  await kube.apply('Deployment', { metadata: { name: 'theirs' }, spec: pods('theirs') })
  await kube.kubectl('rollout', 'status', 'deployment/theirs', '--timeout=120s')
})

await step('after both have moved, a fourth member is built as the first three, and joins', async (t) => {
  const before = registry.digestOf('busybox')
  registry.publish('busybox', 2)
  publishImage(SECOND)
  t.match((await home.json('deployments', 'outdated', 'kube')).moves, [
    { name: `container/${TAG}`, locked: before, upstream: registry.digestOf('busybox') },
    { name: /^image\/.*\/debian-12$/, locked: FIRST, upstream: SECOND },
  ])
  t.match(await home.slipway('plan', file, ...given), 'No changes.')

  await home.slipway('deployments', 'update', 'kube', '-i', 'members=4')
  t.same(await Promise.all([0, 1, 2, 3].map((at) => editionOf(`member-${at}`))), ['1', '1', '1', '1'])
  const machines = await workers()
  t.same(machines.map(imageOf), [FIRST, FIRST, FIRST, FIRST])
  t.equal(new Set(machines.map(({ spec }) => spec.build)).size, 1)
  t.equal((await kube.read('nodes')).items.filter(isReady).length, 4)
})

await step("someone else's workload is flagged when its tag runs as two images", async (t) => {
  t.same((await home.json('clusters', 'status', 'kube')).mixed_images, [])
  await kube.kubectl('scale', 'deployment/theirs', '--replicas=2')
  await kube.kubectl('rollout', 'status', 'deployment/theirs', '--timeout=120s')
  t.match((await home.json('clusters', 'status', 'kube')).mixed_images, [
    { image: TAG, digests: [{ containers: 1 }, { containers: 1 }] },
  ])
  t.match(
    await home.slipway('clusters', 'status', 'kube'),
    /These tags run as different images.*\n.*\nshop\/busybox:latest +sha256:/,
  )
  await kube.kubectl('delete', 'deployment/theirs')
})

await step('a refresh shows what moves, and then moves it', async (t) => {
  await home.slipway('deployments', 'update', 'kube', '-i', 'members=2', '-i', 'min_workers=2', '-i', 'max_workers=2')
  await eventually(async () => (await kube.ledger('machine')).length === 3)
  const lock = await home.json('deployments', 'lock', 'kube')
  const preview = await home.slipway('deployments', 'update', 'kube', '--refresh-lock', '--preview')
  t.match(preview, `~ lock container/${TAG}: sha256:`)
  t.match(preview, /~ update members_\w+ .*: the lock moves for container/)
  t.strictSame(await home.json('deployments', 'lock', 'kube'), lock)

  await home.slipway('deployments', 'update', 'kube', '--refresh-lock')
  t.same(await Promise.all([0, 1].map((at) => editionOf(`member-${at}`))), ['2', '2'])
  t.same((await workers()).map(imageOf), [FIRST, FIRST], 'no machine is replaced by that')
  t.equal((await home.json('clusters', 'status', 'kube')).outdated_machines.length, 2)
  t.equal(await home.slipway('deployments', 'outdated', 'kube'), 'Nothing has moved.\n')
})

await step(
  'an upgrade stops at a machine that does not come up, and a locked image that is gone is not substituted',
  async (t) => {
    const before = (await workers()).map(({ key }) => key)
    publishImage(HOLLOW)
    const { code, stderr } = await upgrade()
    t.equal(code, 1)
    t.match(
      stderr,
      new RegExp(`stays, and the upgrade stops: workers-\\w+ did not join: .*The image "${HOLLOW}" is not in`),
    )
    t.same(
      (await workers()).map(({ key }) => key),
      before,
    )
    const snapshots = await home.json('clusters', 'snapshot', 'kube', '--list')
    // The first scheduled one falls due at about this time, and may come before it or after.
    t.same(
      snapshots.map(({ reason }) => reason).filter((reason) => reason !== 'scheduled'),
      ['before an upgrade'],
    )
    publishImage(SECOND)
  },
)

await step('it stops at a node that has been told to stay', async (t) => {
  const [{ name }] = await workers()
  await kube.kubectl('annotate', 'node', name, 'karpenter.sh/do-not-disrupt=true')
  t.match(await upgrade(), {
    code: 1,
    stderr: `${name} stays, and the upgrade stops: it is annotated not to be scaled down.`,
  })
  t.equal((await workers()).length, 3, 'its successor stands by, beyond the max')
  await kube.kubectl('annotate', 'node', name, 'karpenter.sh/do-not-disrupt-')
})

await step('it pauses between two machines, and resumes', async (t) => {
  const running = home.start(['clusters', 'upgrade', 'kube', '--resume'])
  await eventually(() => running.printed.stdout.includes('Replacing'))
  await home.slipway('clusters', 'upgrade', 'kube', '--pause')
  t.match(await running.ended, { code: 1, stderr: /was cancelled/ })
  t.same((await workers()).map(imageOf), [FIRST, SECOND])

  t.match(await upgrade('--resume'), { code: 0, stdout: /Upgraded kube/ })
  t.same((await workers()).map(imageOf), [SECOND, SECOND])
  await kube.kubectl('rollout', 'status', 'statefulset/member', '--timeout=120s')
  t.match(await upgrade(), { code: 0, stdout: 'kube is up to date.', stderr: /keeps its machine image/ })
  await home.slipway('executions', 'start', 'check_status', '-d', 'kube')
})
