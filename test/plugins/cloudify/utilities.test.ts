// Keys, passwords and cloud-init, with no wagon; and the diamond plugin, which is skipped.
import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { load } from 'js-yaml'
import t from 'tap'
import { link } from '../../simulation/blueprint.ts'
import { openManager } from '../../support/manager.ts'

const imports = [
  'slipway/types.yaml',
  'plugin:cloudify-utilities-plugin?version=>=1.22',
  'plugin:cloudify-diamond-plugin',
]
const instancesOf = async (admin) =>
  Object.fromEntries((await admin.nodeInstances.list()).items.map((one) => [one.node_id, one.runtime_properties]))

await t.test('a key is made, used in cloud-init, and removed; one that was there stays', async (t) => {
  const { admin } = await openManager(t)
  for (const name of ['old_private', 'old_public']) await admin.secrets.create(name, { value: `the ${name}` })
  const key = (key_name: string, more = {}) => ({
    type: 'cloudify.keys.nodes.RSAKey',
    properties: { resource_config: { key_name }, ...more },
    interfaces: { 'cloudify.interfaces.lifecycle': { create: { inputs: { store_private_key_material: true } } } },
  })
  const config = (resource_config: object, more = {}) => ({
    type: 'cloudify.nodes.CloudInit.CloudConfig',
    properties: { resource_config, ...more },
    relationships: [link('depends_on', 'fresh')],
  })
  const motd = { resource_type: 'file_resource', resource_name: 'motd', template_variables: { who: 'you' } }
  const node_templates = {
    fresh: key('fresh'),
    old: key('old', { use_secrets_if_exist: true }),
    password: { type: 'cloudify.nodes.PasswordSecret', properties: { length: 12, digits: 11, symbols: -1 } },
    open: config({
      keys: [{ get_attribute: ['fresh', 'public_key_export'] }],
      mode: '0644',
      on: 'yes',
      write_files: [{ content: motd }],
    }),
    closed: config({ content: { get_attribute: ['fresh', 'private_key_export'] } }, { encode_base64: true }),
  }
  await admin.deploy('keys', { imports, node_templates }, {}, { motd: 'Hello, {{ who }}' })
  t.match(await admin.run('keys', 'install'), { status: 'terminated' })

  const { fresh, open, closed } = await instancesOf(admin)
  const file = join(t.testdir(), 'key')
  writeFileSync(file, (await admin.secrets.get('fresh_private')).value, { mode: 0o600 })
  t.equal(fresh.public_key_export, execFileSync('ssh-keygen', ['-y', '-f', file], { encoding: 'utf8' }).trim())
  t.same([fresh.private_key_export, closed.cloud_config], ['[hidden]', '[hidden]'])
  t.match(open.cloud_config, /^#cloud-config\n[^]*'on': 'yes'/, 'what YAML 1.1 would misread is quoted')
  t.strictSame(load(open.cloud_config), {
    keys: [fresh.public_key_export],
    mode: '0644',
    on: 'yes',
    write_files: [{ content: 'Hello, you' }],
  })
  t.match((await admin.secrets.get('password')).value, /^(?=(\D*\d){11})[a-z\d]{12}$/i)

  await admin.run('keys', 'uninstall')
  t.strictSame((await admin.secrets.list()).items.map(({ key }) => key).sort(), ['old_private', 'old_public'])

  await admin.secrets.create('fresh_private', { value: "someone else's" })
  t.match(await admin.run('keys', 'install'), { error: /The secret 'fresh_private' exists already/ })
  await admin.run('keys', 'uninstall')
  t.equal((await admin.secrets.get('fresh_private')).value, "someone else's")
})

await t.test('monitoring is skipped with one notice', async (t) => {
  const { admin } = await openManager(t)
  const host = {
    type: 'cloudify.nodes.Compute',
    instances: { deploy: 3 },
    interfaces: {
      'cloudify.interfaces.monitoring_agent': {
        install: 'diamond.diamond_agent.tasks.install',
        start: 'diamond.diamond_agent.tasks.start',
      },
      'cloudify.interfaces.monitoring': { start: 'diamond.diamond_agent.tasks.add_collectors' },
    },
  }
  await admin.deploy('watched', { imports, node_templates: { host } })
  const { id, status } = await admin.run('watched', 'install')
  t.equal(status, 'terminated')
  const notices = (await admin.events.list({ execution_id: id })).items.filter(({ message }) =>
    message.includes('diamond'),
  )
  t.match(notices, { length: 1, 0: { message: /is skipped/ } })
})
