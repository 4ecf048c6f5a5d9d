// A store of each format opens, with all that it held. The fixtures were written by `fill.ts`, in the releases themselves.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { sql as raw } from 'kysely'
import t from 'tap'
import { VERSION } from '../../../plugins/sdk/release.ts'
import { copyTables, tablesOf } from '../../../services/store/backups/copy.ts'
import { connect } from '../../../services/store/connect.ts'
import { formatOf, type Location, sessions } from '../../../services/store/index.ts'
import { migrate, STORE_FORMAT } from '../../../services/store/migrations/index.ts'
import { EVERY_TYPE } from '../../simulation/blueprint.ts'
import { Cloud } from '../../simulation/cloud.ts'
import { cloudPlugin, coreWithoutSsh } from '../../simulation/plugins.ts'
import { openHome } from '../../support/cli.ts'
import { startPostgres } from '../../support/databases.ts'
import { ADMIN_PASSWORD, archiveOf, basic, openManager, uploadOf, valueNode } from '../../support/manager.ts'

const KEY = Buffer.alloc(32, 'fixture')
const FORMATS = Array.from({ length: STORE_FORMAT }, (_, at) => at + 1)
const BLUEPRINT = { node_templates: { ...EVERY_TYPE.node_templates, word: valueNode({ get_secret: 'word' }) } }

function unpack(format: number, file: string) {
  writeFileSync(file, gunzipSync(readFileSync(new URL(`fixtures/format-${format}.db.gz`, import.meta.url))))
  return { dialect: 'sqlite', file } as const
}

async function withStore<Result>(location: Location, work: (sql) => Promise<Result>) {
  const { sql } = await connect(location)
  return work(sql).finally(() => sql.destroy())
}

async function opensWhole(t, backing) {
  const cloud = new Cloud({ hasIdempotencyTokens: false, visibilityDelayMs: 0 }, Date.now)
  const plugins = { core: coreWithoutSsh, simulated: cloudPlugin(cloud, async (_request, effect) => effect()) }
  const { admin, request, engine } = await openManager(t, { ...backing, masterKey: KEY }, {}, plugins)
  t.equal((await request(basic('admin', ADMIN_PASSWORD), 'GET', 'secrets/word')).body.value, 'open sesame')
  const [{ id, installation_status }] = (await admin.deployments.list()).items
  t.equal(installation_status, 'active')
  const kinds = (await admin.resources.list(id)).map(({ kind }) => kind).sort()
  t.equal(kinds.join(' '), 'attachment cluster load_balancer machine machine machine network pool volume')
  t.match((await admin.events.list({ _sort: '-timestamp', _size: 1 })).items, [{ event_type: 'workflow_succeeded' }])
  t.match(await admin.deployments.lock(id), { package: /^[\da-f]{64}$/ })

  const { changes } = await admin.plan(
    { deployment_id: id },
    uploadOf(archiveOf({ ...BLUEPRINT, description: 'Read anew' })),
  )
  t.same(changes, [], "this release's node types plan no change")
  t.same((await admin.deployments.update(id, { preview: true })).changes, [])
  const session = {
    kind: 'session',
    secretHash: 'a',
    username: 'admin',
    expiresAt: 2 ** 42,
    grantsUntil: null,
    token: null,
  } as const
  await engine.store.transaction((tx) => sessions.insert(tx, session))
  t.same(await admin.clusters.snapshots(id), [], 'and it has what came later')
  const { status, error } = await admin.run(id, 'uninstall', { delete_volumes: true })
  t.equal(status, 'terminated', error || 'it uninstalls, though this cloud has none of it')
}

for (const format of FORMATS) {
  await t.test(`format ${format}, on SQLite`, (t) =>
    opensWhole(t, { file: unpack(format, join(t.testdir(), 'store.db')).file }),
  )
}

await t.test('on PostgreSQL', async (t) => {
  const postgres = await startPostgres()
  try {
    for (const format of FORMATS) {
      await t.test(`format ${format}`, async (t) => {
        const url = await postgres.newDatabase()
        await withStore(unpack(format, join(t.testdir(), 'store.db')), (fixture) =>
          withStore({ dialect: 'postgres', url }, async (sql) => {
            await migrate(sql, 'postgres', { upTo: format })
            await copyTables(await tablesOf(fixture), { sql: fixture, dialect: 'sqlite' }, sql)
          }),
        )
        await opensWhole(t, { databaseUrl: url })
      })
    }

    await t.test('a process stops changing a store that a later release migrates under it', async (t) => {
      const { admin, engine } = await openManager(t, { databaseUrl: await postgres.newDatabase() })
      await raw`insert into formats values (99, '7.1.0')`.execute(engine.store.sql)
      await t.rejects(admin.upload('late'), /written by Slipway 7.1.0, in format 99/)
      t.equal(await engine.leases.acquire('anything'), undefined)
    })
  } finally {
    await postgres.stop()
  }
})

await t.test('a manager saves its store before it migrates it, and an older one leaves it alone', async (t) => {
  const home = openHome(t, { SLIPWAY_HOME: t.testdir(), SLIPWAY_SECRET_KEY: KEY.toString('hex') })
  const location = unpack(1, join(home.home, 'slipway.db'))
  const [{ id }] = await home.json('snapshots', 'list')
  t.match(id, /^format-1-/)
  const saved = join(home.folder, 'saved.db')
  writeFileSync(saved, gunzipSync(readFileSync(join(home.home, 'snapshots', `${id}.db.gz`))))
  const deploymentsIn = (sql) => sql.selectFrom('deployments').selectAll().execute()
  t.equal(await withStore({ dialect: 'sqlite', file: saved }, formatOf), 1, 'as the earlier release can open it')
  await home.slipway('stop')
  t.same(await withStore({ dialect: 'sqlite', file: saved }, deploymentsIn), await withStore(location, deploymentsIn))

  await withStore(location, (sql) => raw`insert into formats values (${STORE_FORMAT + 1}, '7.1.0')`.execute(sql))
  const before = readFileSync(location.file)
  const { code, stderr } = await home.attempt(['deployments', 'list'])
  t.equal(code, 1)
  t.match(
    stderr,
    `written by Slipway 7.1.0, in format ${STORE_FORMAT + 1}. This is ${VERSION}, which reads up to format ${STORE_FORMAT}, and so changes nothing. Run Slipway 7.1.0 or later.`,
  )
  t.ok(readFileSync(location.file).equals(before))
  t.equal(readdirSync(join(home.home, 'snapshots')).length, 1)
})
