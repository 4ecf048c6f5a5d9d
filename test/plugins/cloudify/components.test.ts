// Deployments that make or use other deployments.
import t from 'tap'
import { link, NETWORK } from '../../simulation/blueprint.ts'
import { Cloud } from '../../simulation/cloud.ts'
import { cloudPlugin, coreWithoutSsh } from '../../simulation/plugins.ts'
import { collectOften } from '../../support/garbage.ts'
import { openManager, scriptNode, valueNode } from '../../support/manager.ts'
import { blueprintText } from '../../support/rig.ts'
import { lifecycle } from '../../support/scripts.ts'

const SAID = { value: { get_attribute: ['word', 'value'] } }
const CHILD = {
  inputs: { word: { default: 'hello' } },
  node_templates: { word: valueNode({ get_input: 'word' }) },
  capabilities: { said: SAID },
  outputs: { said: SAID },
}
const UTILITIES = ['slipway/types.yaml', 'plugin:cloudify-utilities-plugin']

const childNode = (deployment = {}, { type = 'cloudify.nodes.Component', ...more } = {}) => ({
  type,
  properties: { resource_config: { blueprint: { id: 'child', blueprint_archive: 'child' }, deployment }, ...more },
})
const filesOf = (child: object = CHILD) => ({ 'child/blueprint.yaml': blueprintText(child) })
const idsIn = async (collection) => (await collection.list()).items.map((one) => one.id ?? one.key).sort()
const propertiesOf = async (admin, deployment_id: string, node_id: string) =>
  (await admin.nodeInstances.list({ deployment_id, node_id })).items[0].runtime_properties
const DONE = { status: 'terminated' }

await t.test(
  'a Component is installed, updated and removed with its parent, though only one execution may run',
  async (t) => {
    const { admin } = await openManager(t, {}, { concurrency: 1 })
    const node_templates = {
      part: childNode(
        { id: 'part', inputs: { word: { get_input: 'word' } } },
        { secrets: { own: 'made by the parent' } },
      ),
      twin: childNode({ id: 'part', auto_inc_suffix: true }),
      user: {
        ...valueNode({ get_attribute: ['part', 'capabilities', 'said'] }),
        relationships: [link('depends_on', 'part')],
      },
    }
    await admin.deploy('parent', { inputs: { word: { default: 'first' } }, node_templates }, {}, filesOf())
    t.match(await admin.run('parent', 'install'), DONE)
    t.strictSame(await idsIn(admin.deployments), ['parent', 'part', 'part-0'])
    t.match((await admin.deployments.get('part')).labels, [{ key: 'csys-obj-parent', value: 'parent' }])
    t.equal((await propertiesOf(admin, 'parent', 'user')).value, 'first')
    t.equal((await admin.secrets.get('own')).value, 'made by the parent')

    t.match(await admin.run('parent', 'update', { inputs: { word: 'second' } }), DONE)
    t.match(await propertiesOf(admin, 'parent', 'part'), {
      capabilities: { said: 'second' },
      deployment: { id: 'part' },
    })
    for (const workflow of ['check_status', 'check_drift', 'uninstall'])
      t.match(await admin.run('parent', workflow), DONE)
    t.strictSame(await Promise.all([admin.deployments, admin.blueprints, admin.secrets].map(idsIn)), [
      ['parent'],
      ['parent'],
      [],
    ])
  },
)

await t.test("a secret that is handed down is stored in no deployment's inputs", async (t) => {
  const { admin } = await openManager(t)
  await admin.secrets.create('password', { value: 'open sesame' })
  const part = childNode({ id: 'part', inputs: { word: { concat: ['user:', { get_secret: 'password' }] } } })
  await admin.deploy('parent', { node_templates: { part } }, {}, filesOf())
  t.match(await admin.run('parent', 'install'), DONE)
  const all = [admin.deployments, admin.nodeInstances, admin.events, admin.executions, admin.nodes]
  t.notMatch(JSON.stringify(await Promise.all(all.map((one) => one.list()))), 'open sesame')
  t.equal(
    (await admin.secrets.get((await admin.deployments.get('part')).inputs.word.get_secret)).value,
    'user:open sesame',
  )
  await admin.run('parent', 'uninstall')
  t.strictSame(await idsIn(admin.secrets), ['password'])
})

await t.test("what is someone else's is neither taken nor removed", async (t) => {
  const { admin, member } = await openManager(t)
  await admin.deploy('theirs', CHILD)
  await admin.run('theirs', 'install')
  await admin.deploy('private', CHILD, { visibility: 'private' })
  const ann = await member('ann', 'user')
  const attempt = async (id: string, node: object) => {
    await ann.deploy(id, { imports: UTILITIES, node_templates: { node } }, {}, filesOf())
    const { error } = await ann.run(id, 'install')
    const properties = await propertiesOf(ann, id, 'node')
    t.match(await ann.run(id, 'uninstall'), DONE)
    return { error, properties }
  }
  t.match(await attempt('a', childNode({ id: 'theirs' })), { error: /'theirs' exists already, and is not this node's/ })
  t.match(await attempt('b', childNode({ id: 'private', external_resource: true })), {
    error: /There is no deployment 'private'/,
  })
  t.match(await attempt('c', childNode({}, { client: { host: 'elsewhere' } })), { error: /names another manager/ })
  const proxied = await attempt(
    'd',
    childNode({ id: 'theirs', outputs: { said: 'heard' } }, { type: 'cloudify.nodes.DeploymentProxy' }),
  )
  t.strictSame(proxied.properties.deployment, { id: 'theirs', outputs: { heard: 'hello' } })
  t.match(await admin.deployments.get('theirs'), { installation_status: 'active' })
})

await t.test("a child's failure is its parent's, and what it made is still removed", async (t) => {
  const { admin } = await openManager(t, {}, { taskRetries: 0 })
  const failing = {
    node_templates: { app: lifecycle({ create: '#!/bin/sh\nexit 3', delete: '#!/bin/sh\necho tidied' }) },
  }
  await admin.deploy(
    'parent',
    {
      imports: UTILITIES,
      node_templates: { part: childNode({ id: 'part' }, { type: 'cloudify.nodes.DeploymentProxy' }) },
    },
    {},
    filesOf(failing),
  )
  t.match(await admin.run('parent', 'install'), { error: /The 'install' of part, execution \S+ failed: .*status 3/ })
  const { id } = await admin.run('parent', 'uninstall')
  t.match(
    (await admin.events.list({ execution_id: id })).items.map(({ message }) => message).join('\n'),
    /<part> \[app_\w+\] <out> tidied/,
  )
  t.strictSame(await idsIn(admin.deployments), ['parent'])
})

await t.test("scaling in does not delete a grandchild's disk unasked, and nesting has an end", async (t) => {
  const cloud = new Cloud({ hasIdempotencyTokens: false, visibilityDelayMs: 0 }, Date.now)
  const { admin } = await openManager(
    t,
    {},
    {},
    { core: coreWithoutSsh, simulated: cloudPlugin(cloud, async (_request, effect) => effect()) },
  )
  const disk = {
    type: 'slipway.nodes.Volume',
    properties: { size: '1Gi' },
    relationships: [link('contained_in', 'network')],
  }
  const stored = (id: string) => ({
    type: 'cloudify.nodes.Component',
    properties: { resource_config: { blueprint: { id, external_resource: true } } },
  })
  await admin.upload('keeper', { node_templates: { network: NETWORK, disk } })
  await admin.upload('between', { node_templates: { inner: stored('keeper') } })
  await admin.deploy('parent', { node_templates: { part: stored('between') } })
  await admin.run('parent', 'install')
  const shrink = (more = {}) => admin.run('parent', 'scale', { scalable_entity_name: 'part', delta: -1, ...more })
  t.match(await shrink(), { error: /would delete the disks of the deployment/ })
  t.equal(cloud.all('volume').length, 1)
  t.match(await shrink({ delete_volumes: true }), DONE)
  t.equal(cloud.things.size, 0)

  await admin.deploy('loop', { node_templates: { itself: stored('loop') } })
  t.match(await admin.run('loop', 'install'), { error: /nested deeper than the limit of 10/ })
})

await t.test('a SharedResource cannot be removed from under its users', async (t) => {
  const { admin } = await openManager(t)
  const shared = {
    type: 'cloudify.nodes.SharedResource',
    properties: { resource_config: { deployment: { id: 'shared' } } },
  }
  const run = { inputs: { workflow_id: 'check_status' } }
  const relationship = {
    ...link('depends_on_shared_resource', 'shared'),
    target_interfaces: { 'cloudify.interfaces.relationship_lifecycle': { establish: run, unlink: run } },
  }
  await admin.deploy('user', {
    node_templates: {
      shared,
      app: { type: 'cloudify.nodes.Root', instances: { deploy: 2 }, relationships: [relationship] },
    },
  })
  t.match(await admin.run('user', 'install'), { error: /There is no deployment 'shared'. Install it first/ })
  await admin.deploy('shared', CHILD)
  await admin.run('shared', 'install')
  t.match(await admin.run('user', 'install'), DONE)
  t.match(await propertiesOf(admin, 'user', 'shared'), { capabilities: { said: 'hello' } })
  await t.rejects(admin.run('shared', 'uninstall'), /it is a shared resource of user/)
  await t.rejects(admin.deployments.delete('shared'), /it is a shared resource of user/)
  await admin.run('user', 'uninstall')
  t.equal(
    (await admin.executions.list({ deployment_id: 'shared', workflow_id: 'check_status' })).items.length,
    4,
    'each link runs its own',
  )
  t.match(await admin.run('shared', 'uninstall'), DONE)
})

await t.test("a blueprint that names its own archive as Cloudify's manager kept it gets that", async (t) => {
  const { admin } = await openManager(t)
  const blueprint = {
    blueprint_archive: '../../../uploaded-blueprints/t/b/b.tar.gz',
    main_file_name: 'child/blueprint.yaml',
  }
  const part = { type: 'cloudify.nodes.ServiceComponent', properties: { resource_config: { blueprint } } }
  await admin.deploy('parent', { node_templates: { part } }, {}, filesOf())
  t.match(await admin.run('parent', 'install'), DONE)
})

await t.test("it acts as its deployment's creator, whoever runs it", async (t) => {
  const { admin, member } = await openManager(t)
  const ann = await member('ann', 'user')
  await ann.deploy(
    'parent',
    { node_templates: { part: childNode({ id: 'part' }) } },
    { visibility: 'private' },
    filesOf(),
  )
  await admin.run('parent', 'install')
  t.match(await ann.deployments.get('part'), { created_by: 'ann', visibility: 'private' })
  await ann.run('parent', 'uninstall')
  t.strictSame(await idsIn(admin.deployments), ['parent'])
})

await t.test("a child's timeout passes, whatever the garbage collector does", { timeout: 60_000 }, async (t) => {
  collectOften(t)
  const { admin } = await openManager(t)
  const slow = { node_templates: { nap: scriptNode() } }
  const files = { ...filesOf(slow), 'child/create.sh': 'sleep 6' }
  const part = lifecycle({ start: { inputs: { timeout: 1 } } }, childNode())
  await admin.deploy('parent', { node_templates: { part } }, {}, files)
  t.match(await admin.run('parent', 'install'), { status: 'failed', error: /within the timeout of 1 s/ })
})
