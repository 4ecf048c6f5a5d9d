// Python plugins, in wagons that the test builds, through the real command line.
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { misfitOf } from '../../../plugins/wagon/fit.ts'
import { openHome } from '../../support/cli.ts'
import { blueprintText } from '../../support/rig.ts'
import { wagonOf, wheelOf } from '../../support/wagons.ts'

const TASKS = `import os
import helper
from cloudify import ctx, compute
from cloudify.decorators import operation
from cloudify.manager import get_rest_client
from cloudify.workflows import ctx as workflow_ctx
from cloudify_rest_client.exceptions import CloudifyClientError, SomeOtherError
from script_runner.tasks import start_ctx_proxy

@operation(resumable=True)
def create(size, **_):
    if ctx.operation.retry_number == 0:
        ctx.instance.runtime_properties["id"] = "thing-%d" % size
        return ctx.operation.retry("It is pending.", retry_after=0)
    token = get_rest_client().secrets.get("token").value
    ctx.logger.info("Version %s as %d, with %s", helper.VERSION, os.getuid(), token)
    ctx.instance.runtime_properties["token"] = token
    try:
        get_rest_client().secrets.get("missing")
    except CloudifyClientError as error:
        assert error.status_code == 404 and not workflow_ctx

@operation
def delete(ctx, **_):
    ctx.logger.info("Version %s deletes %s", helper.VERSION, ctx.instance.runtime_properties["id"])

def exotic(**_):
    compute.create_multi_mimetype_userdata([])
`

const definitionOf = (version: string) => `plugins:
  things: { executor: central_deployment_agent, package_name: things-plugin, package_version: '${version}' }
node_types:
  Thing:
    derived_from: cloudify.nodes.Root
    interfaces:
      cloudify.interfaces.lifecycle:
        create: { implementation: things.things.tasks.create, inputs: { size: { default: 3 } } }
        delete: things.things.tasks.delete
      more: { exotic: things.things.tasks.exotic, absent: things.things.tasks.absent }
`

await t.test('wagons', { timeout: 300_000 }, async (t) => {
  const home = openHome(t)
  const write = (name: string, content: string | Buffer) => (writeFileSync(join(home.folder, name), content), name)
  function upload(version: string, { tag = 'py3-none-any', manifest = {}, flags = [] } = {}) {
    const wheels = [
      wheelOf('things_plugin', version, { 'things/__init__.py': '', 'things/tasks.py': TASKS }),
      wheelOf('helper', version, { 'helper.py': `VERSION = "${version}"\n` }, tag),
      wheelOf('cloudify_common', '7.0.0', { 'cloudify/__init__.py': 'raise SystemExit("not ours")' }),
    ]
    const wagon = write('things.wgn', wagonOf('things-plugin', version, wheels, manifest))
    return home.attempt(['plugins', 'upload', wagon, '-y', write('plugin.yaml', definitionOf(version)), ...flags])
  }
  function blueprint(name: string, versions: string) {
    mkdirSync(join(home.folder, name))
    const imports = ['slipway/types.yaml', `plugin:things-plugin?version=${versions}`]
    return write(`${name}/blueprint.yaml`, blueprintText({ imports, node_templates: { thing: { type: 'Thing' } } }))
  }

  await t.test('one for another Python or platform is refused, and says what it needs', async (t) => {
    t.match(await upload('0.1', { manifest: { supported_python_versions: ['py27'] } }), {
      code: 1,
      stderr: /It needs Python 2.7, and this has 3\./,
    })
    t.match(await upload('0.1', { tag: 'cp34-cp34m-any' }), {
      code: 1,
      stderr: /It needs Python 3.4, for helper-0.1-cp34/,
    })
    t.match(await upload('0.1', { tag: 'py3-none-win_amd64' }), {
      code: 1,
      stderr: /It needs the platform win_amd64, for helper/,
    })
    t.match(await upload('0.1', { manifest: { supported_platform: 'linux_s390x' } }), {
      stderr: /needs the platform linux_s390x, and/,
    })
    t.same(await home.json('plugins', 'list'), [])
  })

  await t.test('with only its types, validate and install say what to upload', async (t) => {
    t.match(await upload('0.1', { tag: 'py2-none-any', flags: ['--types-only'] }), { code: 0 })
    const file = blueprint('old', '0.1')
    const advice = /needs things-plugin 0.1. Upload its wagon: .*plugins upload/
    t.match(
      await home.slipway('blueprints', 'validate', file),
      /thing +WILL NOT RUN: it needs things-plugin 0.1[^]*4 of its operations/,
    )
    t.match(await home.attempt(['install', file]), { code: 1, stderr: advice })
  })

  await t.test('each version runs in an environment of its own, and outlasts its plugin', async (t) => {
    for (const version of ['1.2', '1.10', '2.0']) t.match(await upload(version), { code: 0 })
    await home.slipway('secrets', 'create', 'token', '-s', 'open-sesame')
    const [first, second] = [blueprint('first', '>=1,<2'), blueprint('second', '>=2')]
    t.match((await home.json('blueprints', 'validate', first)).operations[0], {
      node: 'thing',
      operation: 'create',
      will_run: true,
    })
    t.match(await home.slipway('install', first), /It is pending[^]*Version 1.10 as 65534, with \[hidden\]/)
    t.match(await home.slipway('install', second), 'Version 2.0 as')
    t.match(await home.json('node-instances', 'list', '-d', 'first'), [
      { runtime_properties: { id: 'thing-3', token: '[hidden]' } },
    ])
    t.match(await home.json('deployments', 'lock', 'first'), {
      'wagon/things-plugin/1.10': { digest: /^[\da-f]{64}$/ },
    })

    const perform = (name: string) =>
      home.attempt(['executions', 'start', 'execute_operation', '-d', 'first', '-p', `operation=more.${name}`])
    t.match(await perform('exotic'), {
      stderr: /It uses cloudify.compute.create_multi_mimetype_userdata, which Slipway does not have/,
    })
    t.match(await perform('absent'), { stderr: /The wagon cannot load things.tasks.absent/ })

    for (const { id } of await home.json('plugins', 'list')) await home.slipway('plugins', 'delete', id, '--force')
    await home.slipway('stop')
    t.match(await home.slipway('uninstall', 'first'), 'Version 1.10 deletes thing-3')
  })
})

await t.test("a wheel's tags decide", async (t) => {
  const python = { program: '', minor: 11, platform: 'linux-x86_64', hasPip: true }
  const fits = (tag: string) => !misfitOf({ pythons: ['py36'], platform: 'any', wheels: [`a-1-${tag}.whl`] }, python)
  const good = [
    'py2.py3-none-any',
    'cp311-cp311-manylinux_2_17_x86_64.manylinux2014_x86_64',
    'cp37-abi3-linux_x86_64',
    'py36-none-any',
  ]
  const bad = [
    'cp36-cp36m-linux_x86_64',
    'cp312-abi3-linux_x86_64',
    'cp311-cp311-manylinux2014_aarch64',
    'cp311-cp311-musllinux_1_1_x86_64',
    'py2-none-any',
  ]
  t.strictSame([...good, ...bad].filter(fits), good)
})
