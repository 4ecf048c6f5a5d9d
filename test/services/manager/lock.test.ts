// What moves upstream of a lock, what a refresh does about it, and which Kubernetes versions are refused.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { plugin as core } from '../../../plugins/core/index.ts'
import { areNeighbours, VERSION } from '../../../plugins/sdk/release.ts'
import { remoteLedger } from '../../../services/client/index.ts'
import { deployments, lockEntries } from '../../../services/store/index.ts'
import { CLUSTER, machine, NETWORK } from '../../simulation/blueprint.ts'
import { Cloud } from '../../simulation/cloud.ts'
import { coreWithoutSsh, simulatedIaas } from '../../simulation/plugins.ts'
import { archiveOf, openManager, uploadOf, valueNode } from '../../support/manager.ts'
import { NEVER } from '../../support/rig.ts'

const cloud = new Cloud({ hasIdempotencyTokens: false, visibilityDelayMs: 0 }, Date.now)
const upstream = { image: 'linux-1' as string | undefined }
const iaas = simulatedIaas(cloud, async (_request, effect) => effect())
const resolveImage = async () => upstream.image ?? Promise.reject(new Error('There is no such image.'))
const simulated = { openIaas: () => ({ ...iaas, catalog: { ...iaas.catalog, resolveImage } }) }
const shared = join(t.testdir(), 'shared.yaml')
const URL = 'https://example.com/shared.yaml'
const manager = await openManager(
  t,
  {},
  { importMap: { [URL]: shared } },
  { core: { ...coreWithoutSsh, pinsOf: core.pinsOf }, simulated },
)
const { admin, engine } = manager

async function install(id: string, blueprint: object, inputs = {}) {
  await admin.deploy(id, blueprint, { inputs })
  await admin.run(id, 'install')
  return (await deployments.find(engine.store.sql, 'default_tenant', id)).uid
}
async function update(id: string, request: object) {
  const started = await admin.deployments.update(id, request)
  t.match(await admin.ended(started.execution_id), { status: 'terminated' })
  return started
}
const planOf = (id: string, blueprint: object, inputs = {}) =>
  admin.plan({ deployment_id: id, inputs }, uploadOf(archiveOf(blueprint)))
const rowsOf = (id: string, kind) => admin.resources.list(id, kind) as Promise<any[]>

await t.test('an import that has moved counts only after a refresh', async (t) => {
  const publish = (word: string) => writeFileSync(shared, JSON.stringify({ node_templates: { word: valueNode(word) } }))
  const blueprint = {
    imports: ['slipway/types.yaml', URL],
    outputs: { word: { value: { get_attribute: ['word', 'value'] } } },
  }
  publish('old')
  await install('importer', blueprint)
  const { imports } = await admin.deployments.lock('importer')
  publish('new')
  t.same((await planOf('importer', blueprint)).changes, [])
  t.match((await admin.deployments.outdated('importer')).moves, [{ name: `import/${URL}`, locked: imports[URL] }])
  t.match(await admin.deployments.update('importer', { refresh_lock: true, preview: true }), {
    changes: [{ properties: [{ before: 'old', after: 'new' }] }],
  })
  t.equal((await admin.blueprints.list({ _search: 'importer' })).items.length, 1, 'a preview stores nothing')

  await update('importer', { refresh_lock: true })
  t.same(await admin.deployments.evaluate('importer', 'outputs'), { word: 'new' })
  t.same(await admin.deployments.outdated('importer'), { moves: [], warnings: [] })
  writeFileSync(shared, '][')
  t.match(await admin.deployments.outdated('importer'), {
    moves: { length: 0 },
    warnings: [/The imports stay as they are locked/],
  })
})

await t.test('a deployment keeps the defaults that it began with, unless its blueprint says otherwise', async (t) => {
  const blueprintWith = (properties: object) => ({
    node_templates: { network: NETWORK, ...CLUSTER, cluster: { ...CLUSTER.cluster, properties } },
  })
  const TYPE = 'slipway.nodes.KubernetesCluster'
  // As if an earlier release, whose default was another, had installed it.
  const uid = await install('defaulted', blueprintWith({ dns_domain: 'former.local' }))
  const { defaults } = await admin.deployments.lock('defaulted')
  defaults[TYPE].dns_domain = 'former.local'
  await engine.store.transaction((tx) => lockEntries.move(tx, uid, { defaults }))

  t.same((await planOf('defaulted', blueprintWith({}))).changes, [])
  await admin.upload('next', blueprintWith({}))
  t.same((await update('defaulted', { blueprint_id: 'next' })).changes, [])
  t.match(await rowsOf('defaulted', 'cluster'), [{ spec: { dnsDomain: 'former.local' } }])
  t.match((await planOf('defaulted', blueprintWith({ dns_domain: 'cluster.local' }))).changes[0], {
    action: 'replace',
    node: 'cluster',
  })
  t.match((await admin.deployments.outdated('defaulted')).moves[0], {
    name: `defaults/${TYPE}/dns_domain`,
    locked: 'former.local',
    upstream: 'cluster.local',
  })
  await t.rejects(admin.deployments.update('defaulted', { refresh_lock: true }), /would delete the control plane/)
})

await t.test('scaling and healing use the locked image, and a refresh leaves standing machines alone', async (t) => {
  const images = async () => (await rowsOf('imaged', 'machine')).map(({ spec }) => spec.image)
  const scale = () => admin.run('imaged', 'scale', { scalable_entity_name: 'web', delta: 1 })
  await install('imaged', { node_templates: { network: NETWORK, web: machine() } })
  upstream.image = 'linux-2'
  await scale()
  cloud.delete((await rowsOf('imaged', 'machine'))[0].state.id)
  await admin.run('imaged', 'heal')
  t.same(await images(), ['linux-1', 'linux-1'])

  t.match(await update('imaged', { refresh_lock: true }), {
    moves: [{ locked: 'linux-1', upstream: 'linux-2' }],
    changes: { length: 0 },
  })
  await scale()
  await admin.run('imaged', 'execute_operation', { operation: 'update' })
  t.same(await images(), ['linux-1', 'linux-1', 'linux-2'])
  upstream.image = undefined
  t.match((await admin.deployments.outdated('imaged')).warnings, [
    /^image\/.*\/linux stays as it is locked. There is no such image/,
  ])
  upstream.image = 'linux-1'
})

await t.test('a version is moved only by an upgrade, a minor version at a time, and never down', async (t) => {
  const cluster = { ...CLUSTER.cluster, properties: { kubernetes_version: { get_input: 'version' } } }
  const blueprint = {
    inputs: { version: { type: 'string' } },
    node_templates: { network: NETWORK, ...CLUSTER, cluster },
  }
  await install('kube', blueprint, { version: '1.32.5' })
  const before = [await admin.deployments.lock('kube'), await admin.resources.list('kube')]
  const upgrade = (kubernetes_version: string) => admin.run('kube', 'upgrade_cluster', { kubernetes_version })
  const step = 'slipway clusters upgrade kube --kubernetes-version'
  await t.rejects(upgrade('1.35.1'), {
    message: new RegExp(`in turn:\n  ${step} 1.33.PATCH\n  ${step} 1.34.PATCH\n  ${step} 1.35.1$`),
  })
  await t.rejects(upgrade('1.31.9'), /runs Kubernetes 1.32.5, and cannot go down to 1.31.9.*install a second cluster/)
  await t.rejects(upgrade('latest'), /expected an exact version/)
  await t.rejects(
    admin.deployments.update('kube', { inputs: { version: '1.33.0' } }),
    new RegExp(`To move it, run: ${step} 1.33.0`),
  )
  await t.rejects(admin.deployments.update('kube', { inputs: { version: '1.30.0' } }), /cannot go down/)
  t.match((await planOf('kube', blueprint, { version: '1.33.0' })).warnings, [/To move it, run/])
  t.strictSame([await admin.deployments.lock('kube'), await admin.resources.list('kube')], before)
  for (const version of [' v1.33.0', '1.32.1']) {
    t.match(await admin.clusters.planUpgrade('kube', { kubernetes_version: version }), {
      from: '1.32.5',
      to: version.replace(' v', ''),
    })
  }
})

await t.test('a provider is served across one release, and refused beyond', async (t) => {
  const firstUpdate = async (release: string) => {
    for await (const update of remoteLedger(admin.connection, 'kube', release).watch(NEVER)) return update
  }
  const [major, minor] = VERSION.split('.').map(Number)
  for (const near of [minor - 1, minor + 1]) t.match(await firstUpdate(`${major}.${near}.7`), { complete: true })
  await t.rejects(
    firstUpdate(`${major}.${minor + 2}.0`),
    new RegExp(`across one release only. Run the provider of ${VERSION}`),
  )
  const pairs = ['0.9.3 0.10.0', '1.0.2 0.14.0', '0.14.0 1.1.0', '0.2.0 2.0.0', '0.4.0 0.2.9']
  t.same(
    pairs.map((pair) => areNeighbours(...(pair.split(' ') as [string, string]))),
    [true, true, false, false, false],
  )
})
