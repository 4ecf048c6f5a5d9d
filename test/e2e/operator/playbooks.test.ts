// A playbook as a blueprint's operation: the real ansible-playbook, here and over SSH.
import t from 'tap'
import { newKeyPair } from '../../../plugins/kit/ssh.ts'
import { openRig } from '../../support/rig.ts'
import { newSshAccess } from '../../support/ssh-hosts.ts'
import { openLab } from '../local/lab.ts'

await t.test('ansible.run', { timeout: 300_000 }, async (t) => {
  const rig = await openRig({}, {}, { taskRetries: 0 })
  t.teardown(() => rig.close())
  async function play(tasks: unknown, inputs = {}) {
    const create = { implementation: 'ansible.run', inputs: { playbook: 'site.yml', ...inputs } }
    const node = { type: 'cloudify.nodes.Root', interfaces: { 'cloudify.interfaces.lifecycle': { create } } }
    const deployment = await rig.deploy(
      { imports: ['slipway/ansible.yaml'], node_templates: { node } },
      { files: { 'site.yml': JSON.stringify([{ hosts: 'all', gather_facts: false, tasks }]) } },
    )
    const execution = await deployment.attempt('install')
    return { ...execution, attributes: (await deployment.instance('node')).runtimeProperties }
  }

  await t.test("variables are text, statistics become attributes, and the manager's settings stay", async (t) => {
    process.env.SLIPWAY_SECRET_KEY = 'the key'
    const data = { said: '{{ note }}', key: "{{ lookup('env', 'SLIPWAY_SECRET_KEY') }}" }
    const { attributes, events } = await play([{ set_stats: { data } }], { vars: { note: '{{ 6 * 7 }}' } })
    t.strictSame(attributes, { said: '{{ 6 * 7 }}', key: '' })
    t.ok(events.some(({ message }) => message.startsWith('TASK [set_stats]')))
  })

  await t.test('a module may leave files on the worker, though its account has no home', async (t) => {
    t.match(await play([{ copy: { content: 'x', dest: 'made' } }]), { status: 'terminated' })
  })

  await t.test('a failure says why', async (t) => {
    t.match(await play([{ fail: { msg: 'No luck.' } }]), { status: 'failed', error: /No luck\./ })
    t.match(await play([{ no_such_module: {} }]), { status: 'failed', error: /no_such_module/ })
    t.match(await play([], { playbook: 'lost.yml' }), { status: 'failed', error: /has no playbook 'lost.yml'/ })
  })

  await t.test('a host is reached with its key, and only if it is the one that is known', async (t) => {
    const { userData, host_key, private_key } = newSshAccess()
    const { privateAddress } = await (await openLab(t)).newMachine('host', { userData })
    const tasks = [
      { raw: 'cat /etc/ssh/ssh_host_ed25519_key.pub', register: 'ran' },
      { set_stats: { data: { key: '{{ ran.stdout | trim }}' } } },
    ]
    const knowing = (key: string) =>
      play(tasks, {
        inventory: { all: { hosts: { web: { ansible_host: privateAddress, ansible_user: 'root' } } } },
        private_key: private_key.replaceAll('\n', '\r\n'),
        known_hosts: `${privateAddress} ${key}`,
      })
    t.match(await knowing(host_key), { status: 'terminated', attributes: { key: host_key.trim() } })
    t.match(await knowing(newKeyPair().public), { status: 'failed', error: /Host key verification failed/ })
  })
})
