// The package, away from the checkout. `test/run --installs` runs this for each real install, which INSTALLED names.
import { execFileSync } from 'node:child_process'
import { hash } from 'node:crypto'
import { chownSync, cpSync, mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import t from 'tap'
import { VERSION } from '../../plugins/sdk/release.ts'
import { packFolder } from '../../services/packages/index.ts'
import { binary } from '../support/cache.ts'
import { inCheckout, openHome } from '../support/cli.ts'
import { textOf } from '../support/docs.ts'
import { archiveOf, scriptNode } from '../support/manager.ts'
import { ask } from '../support/metrics.ts'
import { until } from '../support/until.ts'

const { INSTALLED } = process.env
const home = openHome(t, INSTALLED ? { PATH: `${INSTALLED}/bin:${process.env.PATH}` } : {})
const root = INSTALLED ? join(INSTALLED, 'lib/node_modules/slipway') : join(home.folder, 'package')
const program = INSTALLED ? join(INSTALLED, 'bin/slipway') : join(root, 'dist/services/cli/main.js')
if (!INSTALLED) execFileSync(process.execPath, [inCheckout('scripts/assemble.js'), root])
const slipway = (...args: string[]) => home.run(program, args)
t.setTimeout(600_000)

await t.test('it holds what runs, and no tests', async (t) => {
  t.equal(await slipway('--version'), `${VERSION}\n`)
  const own = readdirSync(root).filter((name) => name !== 'node_modules')
  const files = execFileSync('find', own, { cwd: root, encoding: 'utf8' }).split('\n')
  t.strictSame(
    files.filter((file) => /(^|\/)test\/|\.test\.|\.map$|(?<!\.d)\.tsx?$/.test(file)),
    [],
  )
  for (const file of ['LICENSE', 'deploy/helm/slipway/Chart.yaml', 'dist/plugins/sdk/index.d.ts'])
    t.ok(files.includes(file), file)

  const script = `const { BUILT_IN_PLUGINS } = await import('${root}/dist/plugins/index.js')
    for (const load of BUILT_IN_PLUGINS.values()) await load()
    for (const { load } of Object.values((await import('${root}/dist/services/cli/catalogue.js')).CATALOGUE).flat()) await load()
    for (const name of ['operator/index', 'engine/queue/redis']) await import('${root}/dist/services/' + name + '.js')`
  t.equal(await home.run('node', ['--input-type=module', '-e', script]), '', 'every part finds its modules')
})

await t.test('kubernetes.tar.gz depends on nothing but its files', async (t) => {
  const copy = join(home.folder, 'elsewhere')
  cpSync(inCheckout('blueprints/kubernetes'), copy, { recursive: true })
  utimesSync(join(copy, 'local.yaml'), 1, 1)
  chownSync(join(copy, 'local.yaml'), 7, 7)
  const again = await buffer(packFolder(copy, { top: 'kubernetes', level: 0 }))
  t.equal(hash('sha256', readFileSync(join(root, 'kubernetes.tar.gz'))), hash('sha256', again))
})

await t.test('it builds a cluster, and serves the console with the shipped blueprints', async (t) => {
  t.teardown(() => slipway('uninstall', 'kube'))
  await slipway('install', 'slipway:kubernetes', '--blueprint-filename', 'local.yaml', '--blueprint-id', 'kube')
  writeFileSync(join(home.folder, 'kube.conf'), await slipway('clusters', 'kubeconfig', 'kube'))
  t.match(await home.run(await binary('kubectl'), ['--kubeconfig', 'kube.conf', 'get', 'nodes']), / Ready /)

  const { url, token } = home.manager()
  const [script] = /\/assets\/[^"]+\.js/.exec((await ask(url)).text)
  t.equal((await ask(url + script)).status, 200)
  const shipped = await fetch(`${url}/api/slipway/v1/shipped-blueprints`, {
    headers: { 'authentication-token': token },
  })
  t.ok((await shipped.json()).items.some(({ file }) => file === 'aws.yaml'))
  await t.rejects(slipway('install', 'blueprints/hello'), /comes with Slipway is slipway:hello/)
  await t.rejects(slipway('install', 'slipway:helo'), /It has hello, kubernetes/)
})

await t.test("the systemd unit's command runs blueprints as a user with no rights, and no name", async (t) => {
  const own = openHome(t, { CI: 'true', SLIPWAY_PORT: '0' })
  const [uid, bin] = [54321, join(own.folder, 'bin')]
  // The tests' own Node may lie where only root can go.
  if (!INSTALLED) cpSync(process.execPath, join(bin, 'node'), { dereference: true })
  mkdirSync(own.home)
  chownSync(own.home, uid, uid)
  const env = { PATH: `${INSTALLED ? `${INSTALLED}/bin` : bin}:/usr/bin:/bin`, SLIPWAY_CACHE: join(own.home, 'cache') }
  const asUser = [`--reuid=${uid}`, `--regid=${uid}`, '--clear-groups', '--no-new-privs', program]
  const command = /^ExecStart=slipway (.*)/m.exec(textOf('deploy/systemd/slipway.service'))[1].split(' ')
  const serving = own.launch('setpriv', [...asUser, ...command], env)
  await until(() => serving.printed.stdout || serving.child.exitCode !== null)

  const script = 'ctx logger info "I am $(id -u)"'
  writeFileSync(
    join(own.folder, 'app.tgz'),
    archiveOf({ node_templates: { node: scriptNode() } }, { 'create.sh': script }),
  )
  t.match(await own.run('setpriv', [...asUser, 'install', 'app.tgz'], env), `I am ${uid}`)
  t.match(await own.run('setpriv', [...asUser, 'install', 'slipway:hello'], env), 'Hello, world!')
  serving.child.kill('SIGTERM')
  t.equal((await serving.ended).code, 0)
})
