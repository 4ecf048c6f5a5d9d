// What someone else's script cannot do. The manager is root here.
import { existsSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { handOver, inSandbox } from '../../../plugins/kit/sandbox.ts'
import { openHome } from '../../support/cli.ts'
import { blueprintText, NEVER, openRig } from '../../support/rig.ts'
import { commonFolder, lifecycle, outputOf, printedBy } from '../../support/scripts.ts'
import { until } from '../../support/until.ts'

await t.test("it cannot read the store, its key, or the manager's environment", async (t) => {
  const home = openHome(t, {
    SLIPWAY_ADMIN_PASSWORD: 'not for scripts',
    OWN: 'not for scripts',
    SHARED: 'yes',
    SLIPWAY_PASS_ENV: 'UNSET, SHARED',
  })
  await home.slipway('status')
  const places = [
    ...['slipway.db', 'secret.key', 'manager.json', 'work'].map((name) => join(home.home, name)),
    `/proc/${home.manager().pid}/environ`,
  ]
  const script = `#!/bin/sh\nid -un\nfor place in ${places.join(' ')}; do [ -r $place ] && echo READ $place; done\nenv\n`
  const file = join(commonFolder(t), 'blueprint.yaml')
  writeFileSync(file, blueprintText({ node_templates: { app: lifecycle({ create: script }) } }))
  const told = await home.slipway('install', file)
  t.match(told, '<out> nobody')
  t.match(told, '<out> SHARED=yes')
  t.notMatch(told, /READ|not for scripts|SLIPWAY_HOME=\S+\n/)
})

await t.test('a link among its files gives it nothing of what that leads to', async (t) => {
  const outside = join(commonFolder(t), 'file')
  writeFileSync(outside, '')
  await inSandbox({ 'package/own': '' }, async ({ folder, account }) => {
    for (const link of ['link', 'package/link']) symlinkSync(join(outside, '..'), join(folder, link))
    await handOver(folder, account, NEVER)
    t.same(
      [join(folder, 'package/own'), folder, outside].map((path) => statSync(path).uid),
      [account.uid, 0, 0],
    )
  })
})

await t.test('and beside others', async (t) => {
  const rig = await openRig({}, {}, { taskRetries: 0 })
  t.teardown(() => rig.close())
  const deploy = (script: string, more = {}) =>
    rig.deploy({
      node_templates: { app: lifecycle({ create: { implementation: `#!/bin/bash\n${script}`, ...more } }) },
    })
  const textIn = (file: string) => until(() => readFileSync(file, 'utf8').trim())

  await t.test("it reaches no other operation's ctx, environment or folder", async (t) => {
    const note = join(commonFolder(t), 'note')
    const waiting = await deploy(
      `echo $$ $PWD \${CTX_SOCKET_URL%/*} >${note}\nwhile [ -e ${note} ]; do sleep 0.05; done`,
    )
    const running = await waiting.start('install')
    const [pid, folder, origin] = (await textIn(note)).split(' ')
    const neighbour =
      await deploy(`cat /proc/${pid}/environ || ls ${folder} || ctx --socket-url ${origin}/\${CTX_SOCKET_URL##*/} node id || echo nothing
echo "$CTX_SOCKET_URL"; rm ${note}`)
    const [found, url] = printedBy(await neighbour.run('install'))
    t.equal(found, 'nothing')
    await running.ended()
    await t.rejects(
      fetch(url, { method: 'POST', body: '{"args": ["node", "id"]}' }),
      'nor does ctx outlive its operation',
    )
    t.notOk(existsSync(folder))
  })

  await t.test('a timeout ends all that it started, wherever that hides', async (t) => {
    const d = await deploy('setsid env -i sleep 600 & echo $!\n(trap "" TERM; exec sleep 600) & echo $!\nwait', {
      timeout: 1,
    })
    const execution = await d.attempt('install')
    t.match(execution.error, /timed out after 1 s/)
    t.equal(printedBy(execution).length, 2)
    for (const pid of printedBy(execution))
      t.ok(
        await until(() => !existsSync(`/proc/${pid}/cmdline`) || readFileSync(`/proc/${pid}/cmdline`, 'utf8') === ''),
      )
  })

  await t.test('a host key of its own making does not end the manager', async (t) => {
    const create = `#!/bin/sh\nctx instance runtime-properties ssh_host_keys '@{"127.0.0.1:1": "bogus x"}'`
    const fabric_env = { host: '127.0.0.1:1', user: 'a', password: 'b' }
    const start = { implementation: 'fabric.fabric_plugin.tasks.run_commands', inputs: { commands: [], fabric_env } }
    const imports = ['slipway/types.yaml', 'plugin:cloudify-fabric-plugin']
    const d = await rig.deploy({ imports, node_templates: { app: lifecycle({ create, start }) } })
    t.match(await d.attempt('install'), { error: /Invalid ssh_host_keys/ })
  })

  await t.test('its output is bounded', async (t) => {
    const lines = outputOf(
      await (await deploy('head -c 50000000 /dev/zero | tr "\\0" x; echo; yes $(seq 3000) | head -n 2000')).run(
        'install',
      ),
    )
    t.match(lines[0], /^<out> x{16378}… \(cut\)$/)
    t.match(lines.at(-1), 'The rest of its output is not kept')
    t.ok(lines.join('').length < 16_001_000)
  })
})
