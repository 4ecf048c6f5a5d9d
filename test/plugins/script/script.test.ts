import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { link } from '../../simulation/blueprint.ts'
import { openRig } from '../../support/rig.ts'
import { commonFolder, lifecycle, outputOf } from '../../support/scripts.ts'
import { until } from '../../support/until.ts'

const rig = await openRig({}, {}, { taskRetries: 0 })
t.teardown(() => rig.close())

const scripted = (inputs = {}, rest = {}) => ({
  type: 'cloudify.nodes.Root',
  interfaces: { 'cloudify.interfaces.lifecycle': { create: { implementation: 'scripts/create.sh', inputs } } },
  ...rest,
})

const deploy = (script: string, inputs = {}) =>
  rig.deploy({ node_templates: { app: scripted(inputs) } }, { files: { 'scripts/create.sh': script } })

const isAlive = (pid: string) =>
  existsSync(`/proc/${pid}/cmdline`) && readFileSync(`/proc/${pid}/cmdline`, 'utf8') !== ''

t.test("inputs are the environment, as text, and the manager's own is not passed on", async (t) => {
  process.env.SLIPWAY_SECRET_KEY = 'the key'
  const inputs = { text: '$(touch x); "a"', list: [1, 'a'], nothing: null, process: { env: { flag: true } } }
  const d = await deploy('echo "$text|$list|$nothing|$flag|$SLIPWAY_SECRET_KEY"\n', inputs)
  t.strictSame(outputOf(await d.run('install')), ['<out> $(touch x); "a"|[1, "a"]|None|true|'])
})

t.test('a script saved on Windows runs', async (t) => {
  const d = await deploy('\uFEFF#!/bin/sh\r\necho one\r\n\r\necho two\r\n')
  t.strictSame(outputOf(await d.run('install')), ['<out> one', '<out> two'])
})

t.test('one in UTF-16 is refused for that reason', async (t) => {
  const d = await deploy(Buffer.from('\uFEFFecho one\r\n', 'utf16le'))
  t.match(await d.attempt('install'), { error: /The script is in UTF-16. Save it as UTF-8/ })
})

t.test('the input process shapes the command line and the output', async (t) => {
  const script = 'echo "$PWD $# $BY" >&2\necho "${CTX_SOCKET_URL:-no ctx}"\n'
  const process = { cwd: '/usr', args: ['a b', 3], command_prefix: 'env BY=prefix sh', ctx_proxy_type: 'none' }
  const outputWith = async (more: object) =>
    outputOf(await (await deploy(script, { process: { ...process, ...more } })).run('install'))
  t.strictSame(await outputWith({ stderr_to_stdout: true }), ['<out> /usr 3 prefix', '<out> no ctx'])
  t.strictSame(await outputWith({ log_stdout: false }), ['<err> /usr 3 prefix'])
})

t.test('inline text is shell unless it starts as Python', async (t) => {
  const create = 'python3 - <<END\nimport json\nprint(json.dumps(1))\nEND\n'
  const d = await rig.deploy({
    node_templates: { app: lifecycle({ create, start: '# A comment\n\nimport os\nprint(2)' }) },
  })
  t.strictSame(outputOf(await d.run('install')), ['<out> 1', '<out> 2'])
})

t.test('a failure gives the status, after the last of the output', async (t) => {
  const execution = await (await deploy('echo broken >&2\nexit 3\n')).attempt('install')
  t.match(execution, { status: 'failed', error: /exited with status 3/ })
  t.strictSame(outputOf(execution), ['<err> broken'])
})

t.test('a daemon that keeps the output open does not hold up the workflow', async (t) => {
  const [line] = outputOf(await (await deploy('sleep 600 &\necho $!\n')).run('install'))
  const pid = line.split(' ')[1]
  t.ok(isAlive(pid))
  process.kill(Number(pid))
})

t.test('a script that was cut short is repeated only if its operation allows it', async (t) => {
  for (const idempotent of [false, true]) {
    const mark = join(commonFolder(t), 'mark')
    const d = await deploy('[ -e "$mark" ] && exit\nsleep 600 &\necho $! >"$mark"\nwait\n', { mark, idempotent })
    const execution = await d.start('install')
    const pid = await until(() => readFileSync(mark, 'utf8').trim())
    await execution.act('kill')
    await execution.ended()
    await until(() => !isAlive(pid))

    await execution.act('resume')
    if (!idempotent) {
      t.match(await execution.ended(), { status: 'failed', error: /'scripts\/create.sh' of app_\w+ was cut short/ })
      await execution.act('force-resume')
    }
    t.match(await execution.ended(), { status: 'terminated' })
  }
})

t.test('a script for a machine never runs on the manager', async (t) => {
  const nodes = {
    host: { type: 'cloudify.nodes.Compute' },
    app: scripted({}, { relationships: [link('contained_in', 'host')] }),
  }
  const d = await rig.deploy({ node_templates: nodes }, { files: { 'scripts/create.sh': 'echo ran\n' } })
  const execution = await d.attempt('install')
  t.match(execution.error, /It is to run on host_\w+/)
  t.strictSame(outputOf(execution), [])
})
