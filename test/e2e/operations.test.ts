// Managers and workers as those who run them meet them: settings, logs, probes, metrics and signals.
import { execFileSync } from 'node:child_process'
import { randomBytes, X509Certificate } from 'node:crypto'
import { once } from 'node:events'
import { existsSync, mkdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { connect } from 'node:tls'
import { sql as raw } from 'kysely'
import t from 'tap'
import { ProviderProcesses } from '../../services/cli/wiring/provider-processes.ts'
import { writeBackup } from '../../services/store/backups/create.ts'
import { connect as connectStore } from '../../services/store/connect.ts'
import { migrate, STORE_FORMAT } from '../../services/store/migrations/index.ts'
import { selfSigned } from '../support/certificate.ts'
import { HELLO, openHome } from '../support/cli.ts'
import { startPostgres, startRedis } from '../support/databases.ts'
import { archiveOf, scriptNode } from '../support/manager.ts'
import { ask, valueIn } from '../support/metrics.ts'
import { freePorts } from '../support/ports.ts'
import { providersOf } from '../support/processes.ts'
import { until } from '../support/until.ts'

const linesOf = ({ printed }) => printed.stderr.match(/.+/g).map((line: string) => JSON.parse(line))
const newKey = () => randomBytes(32).toString('hex')

t.test('a misspelt or contradictory setting stops the start, by name', async (t) => {
  const { attempt, folder, home } = openHome(t)
  const [one, other] = [selfSigned('DNS:one'), selfSigned('DNS:other')]
  writeFileSync(join(folder, 'crt'), one.cert)
  writeFileSync(join(folder, 'key'), other.key)
  const misspelt = [{ SLIPWAY_DATABSE_URL: 'postgres://a:hunter2@db' }, /SLIPWAY_DATABSE_URL.*SLIPWAY_DATABASE_URL/]
  const cases = [
    [['serve'], ...misspelt],
    [['worker'], ...misspelt],
    [['provider', '-d', 'kube'], ...misspelt],
    [['serve'], { SLIPWAY_REDIS_URL: 'redis://:hunter2@queue' }, /SLIPWAY_REDIS_URL.*SLIPWAY_DATABASE_URL/],
    [['serve'], { SLIPWAY_PORT: '8000', SLIPWAY_METRICS_PORT: '8000' }, /SLIPWAY_METRICS_PORT.*SLIPWAY_PORT/],
    [['serve'], { SLIPWAY_TLS_CERT: 'crt', SLIPWAY_TLS_KEY: 'key' }, /SLIPWAY_TLS_CERT and SLIPWAY_TLS_KEY/],
    [['serve'], { SLIPWAY_EVENT_RETENTION: '30' }, /SLIPWAY_EVENT_RETENTION must be a period/],
    [['serve'], { SLIPWAY_ALLOWED_HOSTS: '10.0.0.0/99' }, /SLIPWAY_ALLOWED_HOSTS/],
    [['serve'], { SLIPWAY_IMPORT_MAP: 'nowhere.json' }, /SLIPWAY_IMPORT_MAP/],
    [['status'], { slipway_port: '8000' }, /did not start.*slipway_port.*SLIPWAY_PORT/],
  ]
  for (const [args, env, stderr] of cases) {
    const outcome = await attempt(args, { env })
    t.match(outcome, { code: 1, stderr })
    t.notMatch(outcome.stderr, 'hunter2')
  }
  t.notOk(existsSync(join(home, 'slipway.db')), 'before any store is made')
})

t.test('logs name the execution, metrics count it, and its events expire', async (t) => {
  const home = openHome(t, { SLIPWAY_EVENT_RETENTION: '3s', SLIPWAY_VERSION: 'mine' })
  const serving = await home.service('serve')
  await home.slipway('install', HELLO)
  writeFileSync(
    join(home.folder, 'bad.tgz'),
    archiveOf({ node_templates: { bad: scriptNode() } }, { 'create.sh': 'exit 3' }),
  )
  await home.attempt(['install', 'bad.tgz'])
  const { id } = (await home.json('executions', 'list', '-d', 'hello')).find((one) => one.workflow_id === 'install')

  const common = { execution: id, workflow: 'install', deployment: 'hello', tenant: 'default_tenant', level: 'info' }
  t.match(linesOf(serving)[0], { level: 'warn', msg: 'SLIPWAY_VERSION is not a setting' })
  t.match(
    linesOf(serving).filter(({ execution }) => execution === id),
    { length: 2, 0: { ...common, event: 'workflow_started' }, 1: { ...common, event: 'workflow_succeeded' } },
  )
  t.match(
    linesOf(serving).find(({ event }) => event === 'task_failed'),
    { level: 'warn', deployment: 'bad', instance: /^bad_/, execution: String },
  )

  const { text } = await ask(`${home.manager().url}/metrics`)
  const lint = execFileSync('sh', ['-c', 'promtool check metrics 2>&1; true'], { input: text, encoding: 'utf8' })
  t.strictSame(lint.match(/^(?!nodejs_).+/gm), null, "Prometheus has nothing to say, but of prom-client's own")
  t.strictSame(
    [
      valueIn(text, 'slipway_executions_ended_total', { status: 'terminated' }),
      valueIn(text, 'slipway_executions_ended_total', { status: 'failed' }),
      valueIn(text, 'slipway_execution_duration_seconds_count', { workflow: 'install' }),
      valueIn(text, 'slipway_queue_waiting_jobs', { lane: 'execution' }),
      valueIn(text, 'slipway_workers'),
    ],
    [1, 1, 2, 0, 1],
  )
  t.notMatch(text, /hello|default_tenant/)

  await until(async () => /outlived SLIPWAY_EVENT_RETENTION/.test(await home.slipway('events', 'list', id)))
  t.match(await home.json('executions', 'get', id), { status: 'completed' })
})

t.test('on PostgreSQL and Redis', async (t) => {
  const [postgres, redis] = await Promise.all([startPostgres(), startRedis()])
  t.teardown(() => Promise.all([postgres.stop(), redis.stop()]))
  const shared = {
    SLIPWAY_DATABASE_URL: await postgres.newDatabase(),
    SLIPWAY_REDIS_URL: redis.url,
    SLIPWAY_SECRET_KEY: newKey(),
    CI: 'true',
  }
  async function start(name: 'serve' | 'worker', more = {}) {
    const [port] = await freePorts(1)
    const home = openHome(t, { ...shared, ...more })
    const running = await home.service(name, { SLIPWAY_METRICS_PORT: String(port) })
    return { ...running, home, ask: (path: string) => ask(`http://127.0.0.1:${port}${path}`) }
  }
  const leaving = await start('serve')

  await t.test('SIGTERM lets the running step finish, and hands the rest over', async (t) => {
    const { folder } = leaving.home
    const script = `echo "$name" >>${folder}/steps; until [ -e ${folder}/go ]; do sleep 0.05; done`
    const after = [{ type: 'cloudify.relationships.depends_on', target: 'first' }]
    const nodes = {
      first: scriptNode({ name: 'first' }),
      second: { ...scriptNode({ name: 'second' }), relationships: after },
    }
    writeFileSync(join(folder, 'steps'), '')
    execFileSync('chmod', ['666', join(folder, 'steps')])
    writeFileSync(join(folder, 'app.tgz'), archiveOf({ node_templates: nodes }, { 'create.sh': script }))
    leaving.home.start(['install', 'app.tgz'])
    await until(() => readFileSync(join(folder, 'steps'), 'utf8'))
    const { text } = await leaving.ask('/metrics')
    t.equal(valueIn(text, 'slipway_executions', { status: 'started' }), 1)
    t.equal(valueIn(text, 'slipway_queue_running_jobs', { lane: 'execution' }), 1)

    const staying = await start('worker')
    leaving.child.kill('SIGTERM')
    await until(async () => (await leaving.ask('/readyz')).text === 'It is stopping.\n')
    writeFileSync(join(folder, 'go'), '')
    t.equal((await leaving.ended).code, 0)
    const { execution } = linesOf(leaving).find(({ msg }) => msg === 'Left for the next worker')
    await until(() =>
      linesOf(staying).some((line) => line.execution === execution && line.event === 'workflow_succeeded'),
    )
    t.equal(readFileSync(join(folder, 'steps'), 'utf8'), 'first\nsecond\n')
    staying.child.kill('SIGTERM')
    t.equal((await staying.ended).code, 0)
  })

  await t.test('without its store a process is alive and not ready, and so is one with the wrong key', async (t) => {
    const [manager, worker] = [await start('serve'), await start('worker')]
    const { url } = manager.home.manager()
    const statuses = async (path: string) =>
      (await Promise.all([ask(url + path), manager.ask(path), worker.ask(path)])).map(({ status }) => status)
    t.strictSame(await statuses('/readyz'), [200, 200, 200])
    await postgres.crash()
    t.strictSame(await statuses('/readyz'), [503, 503, 503])
    t.strictSame(await statuses('/healthz'), [200, 200, 200])
    t.equal(valueIn((await manager.ask('/metrics')).text, 'slipway_store_up'), 0)
    await postgres.start()
    await until(async () => (await statuses('/readyz')).every((status) => status === 200))

    const stranger = await start('worker', { SLIPWAY_SECRET_KEY: newKey() })
    t.match(await stranger.ask('/readyz'), { status: 503, text: /master key/ })
    for (const { child } of [manager, worker]) child.kill('SIGTERM')
    await Promise.all([manager.ended, worker.ended])
    const lost = await start('serve', { SLIPWAY_SECRET_KEY: newKey() })
    t.match(await lost.home.attempt(['install', HELLO, '--timeout', '3']), { code: 1 })
    t.match(await lost.home.json('executions', 'list', '-d', 'hello'), [{}, { status: 'pending' }], 'it takes no work')
  })
})

t.test('a worker leaves a migration to a manager, whose backup may take any time', async (t) => {
  const postgres = await startPostgres()
  t.teardown(() => postgres.stop())
  const url = await postgres.newDatabase()
  const { sql } = await connectStore({ dialect: 'postgres', url })
  await migrate(sql, 'postgres', { upTo: STORE_FORMAT - 1 })
  const limit = await sql.transaction().execute(async (tx) => {
    await writeBackup({ sql: tx, dialect: 'postgres' }, join(t.testdir(), 'backup'))
    return Object.values((await raw`show idle_in_transaction_session_timeout`.execute(tx)).rows[0])
  })
  await sql.destroy()
  t.strictSame(limit, ['0'])

  const [worker, manager] = [1, 2].map(() =>
    openHome(t, { SLIPWAY_DATABASE_URL: url, SLIPWAY_SECRET_KEY: '7'.repeat(64) }),
  )
  const working = worker.start(['worker'])
  await until(() => working.printed.stderr.includes('Waiting for a manager'))
  await manager.service('serve')
  await until(() => working.printed.stdout.includes('Working'))
  t.match(await manager.slipway('snapshots', 'list'), `format-${STORE_FORMAT - 1}-`)
})

t.test('a provider that has hung is killed', async (t) => {
  const assignment = { deploymentId: 'hung', token: '', kubeconfig: '' }
  const ending = new ProviderProcesses(100).launch('http://127.0.0.1:1', assignment, new AbortController().signal)
  const [pid] = await until(() => [providersOf(process.pid, 'hung')].find(({ length }) => length > 0))
  process.kill(pid, 'SIGSTOP')
  t.equal(await ending, 'it got SIGKILL')
})

t.test('no command starts a manager in a home that is supervised', async (t) => {
  const { home, attempt } = openHome(t)
  mkdirSync(home)
  writeFileSync(join(home, 'supervised'), '')
  t.match(await attempt(['status']), {
    code: 1,
    stderr: /none starts by itself where there is a file named 'supervised'/,
  })
})

t.test('a renewed certificate is served without a restart', async (t) => {
  const home = openHome(t, { SLIPWAY_TLS_CERT: 'crt', SLIPWAY_TLS_KEY: 'key', SLIPWAY_HOST: '127.0.0.1' })
  function issue(name: string) {
    const { cert, key } = selfSigned(name)
    writeFileSync(join(home.folder, 'crt'), cert)
    writeFileSync(join(home.folder, 'key'), key)
    return new X509Certificate(cert).fingerprint
  }
  const first = issue('DNS:first')
  const { printed } = await home.service('serve')
  async function served() {
    const socket = connect({
      host: '127.0.0.1',
      port: Number(/:(\d+)/.exec(printed.stdout)[1]),
      rejectUnauthorized: false,
    })
    await once(socket, 'secureConnect')
    const { fingerprint } = socket.getPeerCertificate()
    socket.destroy()
    return fingerprint
  }
  t.equal(await served(), first)
  const second = issue('DNS:second')
  t.ok(await until(async () => (await served()) === second))
})

t.test("a background manager's log is rotated", async (t) => {
  const { home, slipway } = openHome(t)
  const log = join(home, 'manager.log')
  mkdirSync(home)
  for (const ending of ['', '.1', '.2']) writeFileSync(log + ending, `was manager.log${ending}`)
  truncateSync(log, 21 * 2 ** 20)
  await slipway('status')
  t.match(readFileSync(log, 'utf8'), /^\{"level"/)
  t.strictSame([statSync(`${log}.1`).size, readFileSync(`${log}.2`, 'utf8')], [21 * 2 ** 20, 'was manager.log.1'])
})
