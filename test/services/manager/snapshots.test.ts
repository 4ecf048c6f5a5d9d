// Snapshots of the store: across both databases, when they are wrong, and who acts afterwards.
import { randomBytes } from 'node:crypto'
import { buffer } from 'node:stream/consumers'
import { gunzipSync, gzipSync } from 'node:zlib'
import t from 'tap'
import { etcdSnapshotsOf } from '../../../services/engine/etcd-snapshots.ts'
import { blobs, deployments, etcdSnapshots, settings } from '../../../services/store/index.ts'
import { machine, NETWORK } from '../../simulation/blueprint.ts'
import { Cloud } from '../../simulation/cloud.ts'
import { cloudPlugin, coreWithoutSsh } from '../../simulation/plugins.ts'
import { startPostgres } from '../../support/databases.ts'
import { ONE_NODE, openManager, scriptNode, uploadOf } from '../../support/manager.ts'
import { until } from '../../support/until.ts'

const DISK = { ...machine(), type: 'slipway.nodes.Volume', properties: { size: '1Gi' } }

type Manager = Awaited<ReturnType<typeof openManager>>

async function snapshotOf({ admin }: Manager, id = 'now') {
  await admin.snapshots.create(id)
  return buffer(admin.snapshots.download(id))
}

async function restore({ admin }: Manager, bytes: Buffer, key: Buffer | undefined) {
  const id = randomBytes(4).toString('hex')
  await admin.snapshots.upload(id, uploadOf(bytes))
  return admin.snapshots.restore(id, key && `${key.toString('base64')}\r\n`)
}

async function filled(t, backing = {}) {
  const manager = await openManager(t, backing)
  const { admin } = manager
  await admin.secrets.create('word', { value: 'open sesame' })
  await admin.deploy(
    'app',
    ONE_NODE,
    { labels: [{ env: 'prod' }] },
    { 'large.bin': randomBytes(3 * 2 ** 20).toString('hex') },
  )
  await admin.run('app', 'install')
  return { ...manager, ann: await manager.member('ann', 'user') }
}

const portraitOf = async ({ admin, engine }: Manager) => ({
  deployments: (await admin.deployments.list()).items,
  instances: (await admin.nodeInstances.list()).items,
  events: (await admin.events.list()).items,
  users: (await admin.users.list()).items.map(({ username }) => username),
  secret: (await admin.secrets.get('word')).value,
  archive: await buffer(admin.connection.download('/api/v3.1/blueprints/app/archive')).then(({ length }) => length),
  managerId: engine.store.managerId,
})

await t.test('from SQLite to PostgreSQL and back', async (t) => {
  const postgres = await startPostgres()
  try {
    await t.test('all of it arrives', async (t) => {
      const first = await filled(t)
      const [second, third] = [
        await openManager(t, { databaseUrl: await postgres.newDatabase() }),
        await openManager(t),
      ]
      const bytes = await snapshotOf(first)
      t.notOk(gunzipSync(bytes).includes('open sesame'))
      t.match(await restore(second, bytes, first.masterKey), { deployments: ['app'], interrupted: [] })
      t.strictSame(await portraitOf(second), await portraitOf(first))
      await restore(third, await snapshotOf(second), second.masterKey)
      t.strictSame(await portraitOf(third), await portraitOf(first))

      await second.admin.snapshots.takeOver({})
      t.match(await second.admin.run('app', 'uninstall'), { status: 'terminated' })
    })

    await t.test('one that is taken under load is of one moment', async (t) => {
      const busy = await openManager(t, { databaseUrl: await postgres.newDatabase() })
      await busy.admin.upload('app')
      const state = { isOver: false }
      const creating = (async () => {
        for (let made = 0; !state.isOver; made++)
          await busy.admin.deployments.create(`d${made}`, { blueprint_id: 'app' })
      })()
      await until(async () => (await busy.admin.deployments.list()).items.length > 3)
      const bytes = await snapshotOf(busy).finally(() => (state.isOver = true))
      await creating
      const copy = await openManager(t)
      const { deployments } = await restore(copy, bytes, busy.masterKey)
      const counts = [await copy.admin.nodeInstances.list(), await copy.admin.executions.list()].map(
        ({ items }) => items.length,
      )
      t.same(counts, [deployments.length, deployments.length])
    })
  } finally {
    await postgres.stop()
  }
})

await t.test('what is wrong is refused, and nothing changes', async (t) => {
  const [source, target] = [await filled(t), await openManager(t)]
  const bytes = await snapshotOf(source)
  const { managerId } = target.engine.store
  const damaged = Buffer.from(bytes).fill(0, 5000, 5100)
  await t.rejects(
    restore(target, bytes, undefined),
    /sealed with the key \w+, which this manager was not given.*--key-file/,
  )
  await t.rejects(restore(target, bytes, randomBytes(32)), /which this manager was not given/)
  await t.rejects(restore(target, bytes, Buffer.from('short')), /expected the text of the former manager's secret.key/)
  for (const length of [20, bytes.length / 2, bytes.length - 1]) {
    await t.rejects(restore(target, bytes.subarray(0, length), source.masterKey), /is cut off. Nothing was changed/)
  }
  for (const wrong of [damaged, Buffer.from('text'), gzipSync('text'.repeat(500)), gzipSync(''), Buffer.alloc(0)]) {
    await t.rejects(restore(target, wrong, source.masterKey), /is (cut off|damaged, or is not Slipway's)/)
  }
  t.same([target.engine.store.managerId, (await target.admin.snapshots.authority()).standing], [managerId, 'acting'])
  await target.admin.upload('own')
  await t.rejects(restore(target, bytes, source.masterKey), /has blueprints of its own/)
  t.same((await target.admin.deployments.list()).items, [])
  await t.rejects(source.admin.snapshots.create('now'), /exists already/)
  await t.rejects(source.ann.snapshots.create('mine'), /system administrator/)
  await t.rejects(source.admin.snapshots.takeOver({}), /acts already/)
})

await t.test('a restored manager observes, and then stops the former one in mid-operation', async (t) => {
  const former = await openManager(t)
  await former.admin.deploy('slow', { node_templates: { node: scriptNode() } }, {}, { 'create.sh': 'sleep 600' })
  const { id } = await former.admin.executions.start({ deployment_id: 'slow', workflow_id: 'install' })
  await until(async () => (await former.admin.events.list({ event_type: 'task_started' })).items.length > 0)
  await former.engine.store.transaction((tx) => settings.recordSeat(tx, { hostId: 'there', home: '', url: former.url }))
  const [heir, stranger] = [await openManager(t), await openManager(t)]
  t.match(await restore(heir, await snapshotOf(former), former.masterKey), { interrupted: [id] })
  t.match(await heir.admin.executions.get(id), { status: 'failed', error: /former manager may have gone on/ })
  await t.rejects(heir.admin.executions.act(id, 'resume'), /only observes/)
  await t.rejects(heir.admin.resources.sweep(true), /only observes/)
  await t.rejects(heir.callerWith({ token: former.admin.headers['authentication-token'] }).status(), /no such token/)

  const proof = stranger.engine.store.vault.seal({ succeeds: former.engine.store.managerId, term: Date.now() })
  t.equal((await former.request({}, 'POST', '/api/slipway/v1/successions', { proof })).status, 403)
  const held = await former.engine.leases.acquire('row')
  t.match(await heir.admin.snapshots.takeOver({}), { is_former_stopped: true })
  t.ok(held.lost.aborted)
  await t.rejects(former.admin.upload('more'), /Another manager has taken over/)
  t.equal(await former.engine.leases.acquire('another'), undefined)
  await heir.admin.deploy('fresh')
  t.match(await heir.admin.run('fresh', 'install'), { status: 'terminated' })
})

await t.test('a former manager whose address is not known is warned of', async (t) => {
  const [former, heir] = [await openManager(t), await openManager(t)]
  const seat = { hostId: 'there', home: '', url: heir.url.replace('127.0.0.1', '0.0.0.0') }
  await former.engine.store.transaction((tx) => settings.recordSeat(tx, seat))
  await restore(heir, await snapshotOf(former), former.masterKey)
  t.match(await heir.admin.snapshots.takeOver({}), { is_former_stopped: false, warnings: [/--former URL/] })
  t.match(await heir.admin.snapshots.takeOver({ former_url: former.url }), { is_former_stopped: true })
})

/** A former manager with one machine, and its heir, on one simulated cloud. */
async function lineage(t) {
  const cloud = new Cloud({ hasIdempotencyTokens: false, visibilityDelayMs: 0 }, Date.now)
  const state = { isDown: false }
  const simulated = cloudPlugin(cloud, async (_request, effect) =>
    state.isDown ? Promise.reject(new Error('No answer.')) : effect(),
  )
  const open = () => openManager(t, {}, {}, { core: coreWithoutSsh, simulated })
  const [former, heir] = [await open(), await open()]
  await former.admin.deploy('app', { node_templates: { network: NETWORK, web: machine(), disk: DISK } })
  await former.admin.run('app', 'install')
  await restore(heir, await snapshotOf(former), former.masterKey)
  return { cloud, state, former, heir }
}

await t.test('what a workflow has made since is reported, and no sweep deletes such a disk', async (t) => {
  const { cloud, state, former, heir } = await lineage(t)
  for (const scalable_entity_name of ['web', 'disk']) await former.admin.run('app', 'scale', { scalable_entity_name })
  t.match(await heir.request(heir.admin.headers, 'GET', '/api/slipway/v1/deployments/app/ledger'), {
    body: { message: /only observes/ },
  })

  state.isDown = true
  await t.rejects(heir.admin.snapshots.takeOver({}), /still only observes, because of app: simulated cannot be listed/)
  t.match(await heir.admin.snapshots.takeOver({ force: true }), {
    warnings: [/app: what was made since .* not adopted/],
  })
  state.isDown = false
  for (const time of ['after a forced takeover', 'and again']) {
    const { adopted, unknown } = await heir.admin.snapshots.takeOver({})
    t.same([adopted, unknown.map(({ kind }) => kind)], [[], ['machine', 'volume']], time)
  }
  t.equal(cloud.things.size, 5)
  t.match(await heir.admin.resources.sweep(true), { strays: [{ kind: 'machine' }], retained: [{ kind: 'volume' }] })
  t.equal(cloud.things.size, 4)
})

await t.test('a machine that was made anew under its key is no stray', async (t) => {
  const { cloud, heir } = await lineage(t)
  const [id, thing] = [...cloud.things].find(([, { kind }]) => kind === 'machine')
  cloud.things.delete(id)
  cloud.things.set('remade', { ...thing, id: 'remade' })
  t.match(await heir.admin.snapshots.takeOver({}), { adopted: [{ kind: 'machine' }] })
  t.same((await heir.admin.resources.sweep(false)).strays, [])
})

await t.test(
  'a deployment that the snapshot lacks holds the takeover up, and the former manager goes on',
  async (t) => {
    const { former, heir } = await lineage(t)
    await former.admin.deploy('late', { node_templates: { network: NETWORK } })
    await former.admin.run('late', 'install')
    await t.rejects(
      heir.admin.snapshots.takeOver({ former_url: former.url }),
      /because of late: It was installed after/,
    )
    await restore(heir, await snapshotOf(former, 'later'), former.masterKey)
    t.match(await heir.admin.snapshots.takeOver({ former_url: former.url }), { is_former_stopped: true })
  },
)

await t.test("a cluster's etcd snapshot is stored encrypted, and travels with the store", async (t) => {
  const [source, target] = [await filled(t), await openManager(t)]
  const { uid } = await deployments.find(source.engine.store.sql, 'default_tenant', 'app')
  const of = ({ engine }: Manager) => etcdSnapshotsOf(engine, uid, engine.store.transaction)
  const content = Buffer.from('a Secret in etcd '.repeat(100_000))
  const { id } = await of(source).add({ reason: 'test', kubernetesVersion: '1.34.3' }, uploadOf(content).content)
  const bytes = await snapshotOf(source)
  t.notOk(gunzipSync(bytes).includes('a Secret in etcd'))
  await restore(target, bytes, source.masterKey)
  t.ok((await buffer(of(target).read(id))).equals(content))

  const { sql } = target.engine.store
  const [{ digest }] = await etcdSnapshots.ofDeployment(sql, uid)
  await sql
    .updateTable('blobChunks')
    .set({ data: Buffer.alloc(2 ** 20) })
    .where('digest', '=', digest)
    .where('position', '=', 0)
    .execute()
  await t.rejects(buffer(of(target).read(id)), /unable to authenticate/)
  await of(target).drop(id)
  t.equal(await blobs.sizeOf(sql, digest), undefined)
})
