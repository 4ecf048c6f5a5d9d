// Scripts on machines, over real sshd: on one that Slipway makes, and on one that was there before.
import t from 'tap'
import { newKeyPair, Shell } from '../../plugins/kit/ssh.ts'
import { link } from '../simulation/blueprint.ts'
import { openRig } from '../support/rig.ts'
import { AWKWARD, lifecycle, outputOf, printedBy } from '../support/scripts.ts'
import { newSshAccess } from '../support/ssh-hosts.ts'
import { openLab, signal } from './local/lab.ts'

const imports = ['slipway/types.yaml', 'plugin:cloudify-fabric-plugin']
const bash = (script: string, more = {}) => ({ implementation: `#!/bin/bash\nset -e\n${script}`, ...more })
const fabric = (task: string, inputs: object) => ({ implementation: `fabric.fabric_plugin.tasks.${task}`, inputs })
const inHost = (operations: object, interfaces = {}) => ({
  type: 'cloudify.nodes.Root',
  interfaces: { 'cloudify.interfaces.lifecycle': operations, ...interfaces },
  relationships: [link('contained_in', 'host')],
})

await t.test('scripts', { timeout: 600_000 }, async (t) => {
  const rig = await openRig({}, {}, { taskRetries: 0 })
  t.teardown(() => rig.close())

  await t.test("on a machine of Slipway's own", async (t) => {
    const network = { type: 'slipway.nodes.Network', properties: { cloud: { iaas: 'local' } } }
    const host = {
      type: 'slipway.nodes.Machine',
      properties: { machine_type: 'small', image: 'debian-12' },
      relationships: [link('contained_in', 'network')],
    }
    const app = inHost(
      {
        create: bash(
          'ctx instance runtime-properties text "$text"\nctx download-resource-and-render page /srv/www/index.html',
          { inputs: { text: AWKWARD } },
        ),
        configure: fabric('run_commands', { commands: ['cat /srv/www/index.html; echo'] }),
        start: bash(
          'busybox httpd -f -p 8080 -h /srv/www &\nuntil : </dev/tcp/127.0.0.1/8080; do sleep 0.05; done 2>/dev/null\necho "$(ctx instance host-ip)"',
        ),
      },
      {
        more: {
          hang: bash('setsid sleep 601 &\n(trap "" TERM; exec sleep 601) &\nwait', { timeout: 2 }),
          look: bash(
            'pgrep -fc "sleep 60[1]" || :\nls -d /tmp/slipway-run-* | wc -l\ngrep -c Accepted /var/log/sshd.log',
          ),
        },
      },
    )
    const many = {
      ...inHost({ create: bash('ctx instance runtime-properties index "$(ctx instance index)"') }),
      instances: { deploy: 15 },
    }
    const d = await rig.deploy(
      { imports, node_templates: { network, host, app, many } },
      { files: { page: 'Hello from {{ ctx.node.id }}' } },
    )
    t.teardown(() => d.run('uninstall'))
    const [page, address] = printedBy(await d.run('install'))
      .map((line) => line.replace('/srv/www/index.html', ''))
      .filter(Boolean)
    t.equal(page, 'Hello from app')
    t.equal(await (await fetch(`http://${address}:8080`)).text(), page, 'a daemon outlives its operation')
    t.equal((await d.instance('app')).runtimeProperties.text, AWKWARD)
    const indexes = (await d.instances())
      .filter(({ nodeId }) => nodeId === 'many')
      .map((one) => one.runtimeProperties.index)
    t.equal(new Set(indexes).size, 15, 'operations at once each have their own ctx')

    const perform = (name: string) => d.attempt('execute_operation', { operation: `more.${name}` })
    const [, , logins] = printedBy(await perform('look'))
    t.equal(printedBy(await perform('look'))[2], logins, 'the connection is reused')
    t.match(await perform('hang'), { error: /timed out after 2 s/ })
    t.strictSame(
      printedBy(await perform('look')).slice(0, 2),
      ['0', '1'],
      'a timeout leaves no process, and no folder stays',
    )
  })

  await t.test('on a host that was there before', async (t) => {
    const lab = await openLab(t)
    const { userData, host_key, private_key: key } = newSshAccess({ user: 'ann' })
    const { privateAddress: ip } = await lab.newMachine('old', { userData })
    const onHost = <Result>(work: (shell: Shell) => Promise<Result>) =>
      Shell.on({ address: ip, user: 'ann', privateKey: key, hostKeys: [host_key], patienceMs: 30_000 }, signal, work)
    await onHost(async () => {})
    const deploy = (agent_config: object, app: object, files = {}) =>
      rig.deploy(
        {
          imports,
          node_templates: { host: { type: 'cloudify.nodes.Compute', properties: { ip, agent_config } }, app },
        },
        { files },
      )

    await t.test('a Python script runs as its user, and its key is learnt', async (t) => {
      const script = `import getpass
from cloudify import ctx
from cloudify.state import ctx_parameters
ctx.instance.runtime_properties.update(user=getpass.getuser(), text=ctx_parameters["text"], ip=ctx.instance.host_ip)`
      const d = await deploy(
        { user: 'ann', key: key.replaceAll('\n', '\r\n') },
        inHost({ create: { implementation: 'a.py', inputs: { text: AWKWARD } } }),
        { 'a.py': script.replaceAll('\n', '\r\n') },
      )
      t.match(outputOf(await d.run('install')), [/No host_key is given/])
      t.strictSame((await d.instance('app')).runtimeProperties, { user: 'ann', text: AWKWARD, ip })
      t.strictSame((await d.instance('host')).runtimeProperties, { ssh_host_keys: { [ip]: host_key.trim() } })
      await d.run('uninstall')
      t.strictSame((await d.instance('host')).runtimeProperties, {})
    })

    await t.test('fabric runs commands and scripts', async (t) => {
      const fabric_env = {
        host_string: `ann@${ip}:22`,
        connect_kwargs: { pkey: key },
        host_key,
        shell_env: { word: AWKWARD },
      }
      const app = lifecycle({
        create: fabric('run_commands', {
          fabric_env,
          use_sudo: true,
          commands: ['id -un', 'printf %s "$word" >/tmp/word'],
        }),
        configure: fabric('run_script', {
          fabric_env,
          script_path: 'b.sh',
          text: AWKWARD,
          flag: true,
          list: [1],
          process: { cwd: '/tmp', args: ['one'] },
        }),
        start: fabric('run_script', { fabric_env, script_path: 'c.py', use_sudo: true, hide_output: ['stdout'] }),
        stop: {
          ...fabric('run_commands', {
            fabric_env,
            commands: ['exit 7', 'echo never'],
            non_recoverable_error_exit_codes: [7],
          }),
          max_retries: 3,
        },
      })
      const d = await deploy({}, app, {
        'b.sh':
          '#!/bin/bash\r\necho "$(id -un) $flag $list $1"\r\nctx instance runtime-properties same "$(printf %s "$text" | cmp - word && echo yes)"\r\n',
        'c.py':
          '#!/usr/bin/env python3\nimport os\nfrom cloudify import ctx\nprint("unseen")\nctx.instance.runtime_properties["uid"] = os.getuid()\n',
      })
      t.strictSame(printedBy(await d.run('install')), ['root', 'ann True [1] one'])
      t.strictSame((await d.instance('app')).runtimeProperties, { same: 'yes', uid: 0 })
      const removal = await d.attempt('uninstall')
      t.match(removal.error, /Command 1 exited with status 7/)
      t.strictSame(outputOf(removal), ['Running command: exit 7'])
    })

    await t.test('a wrong key on either side stops it, before anything is sent', async (t) => {
      const errorWith = async (agent: object) =>
        (await (await deploy(agent, inHost({ create: bash('touch /tmp/ran') }))).attempt('install')).error
      t.match(
        await errorWith({ user: 'ann', key, extra: { host_key: newKeyPair().public } }),
        /has another host key than expected/,
      )
      t.match(await errorWith({ user: 'ann', key: newKeyPair().private }), /does not let ann in with the private key/)
      t.match(await errorWith({ user: 'ann', key: '/etc/shadow' }), /The key file \/etc\/shadow cannot be read/)
      t.match(await errorWith({ install_method: 'none' }), /Give the agent_config of host a `user`/)
      t.equal(await onHost((shell) => shell.script('ls /tmp/ran 2>/dev/null || :')), '')
    })
  })
})
