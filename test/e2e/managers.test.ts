// Managers and workers as processes: several on one database, one with a certificate, and one whose disk fills up.
import { execFileSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { isolate } from '../support/isolate.ts'

isolate('--mount')

const { default: t } = await import('tap')
const { HELLO, openHome } = await import('../support/cli.ts')
const { startPostgres, startRedis } = await import('../support/databases.ts')
const { archiveOf, ONE_NODE, valueNode } = await import('../support/manager.ts')

t.test('processes with no shared disk share the work, and rotate their key', async (t) => {
  const [postgres, redis] = await Promise.all([startPostgres(), startRedis()])
  t.teardown(() => Promise.all([postgres.stop(), redis.stop()]))
  const [old, next] = [randomBytes(32).toString('base64'), randomBytes(32).toString('base64')]
  const shared = { SLIPWAY_DATABASE_URL: await postgres.newDatabase(), SLIPWAY_REDIS_URL: redis.url, CI: 'true' }
  const homeWith = (keys: string) => openHome(t, { ...shared, SLIPWAY_SECRET_KEY: keys })

  const first = homeWith(old)
  await first.service('serve')
  await first.slipway('secrets', 'create', 'word', '-s', 'shared')
  t.match(await first.attempt(['secrets', 'rotate-key']), { code: 1, stderr: /SLIPWAY_SECRET_KEY=NEW,OLD/ })
  await first.slipway('stop')

  const [one, two, worker] = [1, 2, 3].map(() => homeWith(`${next},${old}`))
  const [, , working] = await Promise.all([one.service('serve'), two.service('serve'), worker.service('worker')])
  await one.slipway('secrets', 'rotate-key')
  writeFileSync(
    join(one.folder, 'app.tar.gz'),
    archiveOf({ node_templates: { user: valueNode({ get_secret: 'word' }) } }),
  )
  await one.slipway('blueprints', 'upload', 'app.tar.gz')
  await two.slipway('deployments', 'create', '-b', 'app')
  t.equal((await two.json('executions', 'start', 'install', '-d', 'app')).status, 'completed')
  working.child.kill('SIGTERM')
  t.equal((await working.ended).code, 0)

  const last = homeWith(next)
  await last.service('serve')
  t.equal((await last.json('secrets', 'get', 'word')).value, 'shared')
})

t.test('a manager with a certificate is reached through a profile', async (t) => {
  const client = openHome(t)
  const [cert, key] = ['tls.crt', 'tls.key'].map((name) => join(client.folder, name))
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=m -addext subjectAltName=IP:127.0.0.1'
  execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' })
  const server = openHome(t, { SLIPWAY_TLS_CERT: cert, SLIPWAY_TLS_KEY: key, SLIPWAY_ADMIN_PASSWORD: 'given first' })
  const { printed } = await server.service('serve', { SLIPWAY_HOST: '127.0.0.1' })
  const use = (...more) =>
    client.attempt(['profiles', 'use', /https:\S+/.exec(printed.stdout)[0], ...more], { input: 'given first' })
  t.match(await use(), { code: 1, stderr: /self-signed certificate/ })
  t.equal((await use('-c', cert)).code, 0)
  t.match(await client.slipway('install', HELLO), /Hello, world!/)
  t.notMatch(await client.slipway('profiles', 'list', '--json'), 'given first')
  t.equal((await server.json('deployments', 'list')).length, 1)
})

t.test('a full disk is a 507 that says so, and work goes on once there is room', async (t) => {
  const { home, folder, slipway, attempt } = openHome(t)
  mkdirSync(home)
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=4m', 'tmpfs', home])
  t.teardown(() => execFileSync('umount', ['--lazy', home]))
  await slipway('status')
  writeFileSync(
    join(folder, 'large.tar.gz'),
    archiveOf(ONE_NODE, { noise: randomBytes(8 * 2 ** 20).toString('base64') }),
  )
  t.match(await attempt(['install', 'large.tar.gz', '--json']), {
    code: 1,
    stderr: /disk is full.*insufficient_storage_error/,
  })

  t.throws(() => writeFileSync(join(home, 'ballast'), Buffer.alloc(4 * 2 ** 20)), { code: 'ENOSPC' })
  t.match(await attempt(['secrets', 'create', 'k', '-s', 'v']), { code: 1, stderr: /The disk that holds .* is full/ })
  rmSync(join(home, 'ballast'))
  t.match(await slipway('install', HELLO), /Hello, world!/)
  await slipway('stop')
})
