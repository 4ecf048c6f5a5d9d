import { existsSync, readdirSync } from 'node:fs'
import { createServer, request } from 'node:http'
import { join } from 'node:path'
import t from 'tap'
import { newestAmong } from '../../../services/engine/plugin-versions.ts'
import { zip } from '../../support/archives.ts'
import { archiveOf, ONE_NODE, openManager, uploadOf, valueNode } from '../../support/manager.ts'
import { until } from '../../support/until.ts'

const manager = await openManager(t)
const { admin, engine } = manager
const archive = archiveOf(ONE_NODE)
const scratch = join(manager.folder, 'scratch')
const inScratch = () => (existsSync(scratch) ? readdirSync(scratch).length : 0)
const blobCount = async () => (await engine.store.sql.selectFrom('blobChunks').select('digest').execute()).length

t.test('a refused or dropped upload leaves nothing behind', async (t) => {
  t.match((await admin.request('PUT', 'blueprints/cut', archive.subarray(0, 60))).body, {
    error_code: 'invalid_blueprint_error',
  })
  t.match(
    (await admin.request('PUT', 'blueprints/named?application_file_name=blueprnt.yaml', archive)).body.message,
    /did you mean 'blueprint.yaml'/,
  )
  t.match((await admin.request('PUT', 'blueprints/none')).body.message, /Send an archive/)
  const form = { ...admin.headers, 'content-type': 'multipart/form-data; boundary=x' }
  const start = '--x\r\nContent-Disposition: form-data; name="blueprint_archive"; filename="f"\r\n\r\nsome'
  t.equal((await manager.request(form, 'PUT', 'blueprints/torn', start)).status, 400)

  for (const headers of [admin.headers, form]) {
    const dropped = request(`${manager.url}/api/v3.1/blueprints/dropped`, { method: 'PUT', headers }).on(
      'error',
      () => {},
    )
    dropped.write(start)
    await until(() => inScratch() === 1)
    dropped.destroy()
    await until(() => inScratch() === 0)
  }
  t.same((await admin.blueprints.list()).items, [])
  t.equal(await blobCount(), 0)
})

t.test('the older form, a raw body, is taken, and comes back as it was sent', async (t) => {
  t.equal((await admin.request('PUT', 'blueprints/raw?application_file_name=blueprint.yaml', archive)).status, 201)
  const reply = await fetch(`${manager.url}/api/v3.1/blueprints/raw/archive`, { headers: admin.headers })
  t.same(Buffer.from(await reply.arrayBuffer()), archive)
  await t.rejects(admin.blueprints.upload('raw', {}, uploadOf(Buffer.alloc(30 * 2 ** 20))), { code: 'conflict_error' })
})

t.test('the manager fetches from no host that its settings do not allow', async (t) => {
  let asked = 0
  const server = createServer((_request, response) => response.end(archive, () => asked++)).listen(0, '127.0.0.1')
  t.teardown(() => server.close())
  await until(() => server.listening)
  const { body } = await admin.request(
    'PUT',
    `blueprints/far?blueprint_archive_url=http://127.0.0.1:${server.address().port}/a.tar.gz`,
  )
  t.match(body.message, /may not fetch from 127\.0\.0\.1/)
  t.equal(asked, 0)
})

t.test('an uploaded plugin is imported by name and version, also by a package that parses on a thread', async (t) => {
  for (const version of ['1.9', '1.10', '2.0']) {
    const wagon = zip({
      name: 'demo/package.json',
      content: JSON.stringify({ package_name: 'demo', package_version: version }),
    })
    const definition = `inputs: {demo_version: {default: "${version}"}}`
    await admin.plugins.upload(
      {},
      uploadOf(zip({ name: 'demo.wgn', content: wagon }, { name: 'plugin.yaml', content: definition })),
    )
  }
  await t.rejects(admin.plugins.upload({}, uploadOf(archive)), { code: 'invalid_plugin_error' })

  const imports = ['slipway/types.yaml', 'plugin:demo?version=>=1.2,<2', 'r--blueprint:raw']
  const large = { imports, description: 'long '.repeat(60_000), node_templates: { own: valueNode(1) } }
  t.equal((await admin.upload('large', large)).plan.inputs.demo_version.default, '1.10')
  await t.rejects(admin.upload('broken', { ...large, outptus: {} }), /did you mean 'outputs'/)

  const [plugin] = (await admin.plugins.list()).items
  await t.rejects(admin.plugins.delete(plugin.id), { status: 405, code: 'plugin_in_use' })
  await t.rejects(admin.blueprints.delete('raw'), { status: 405, code: 'blueprint_in_use' })
  await admin.plugins.delete(plugin.id, true)
})

t.test("versions are matched as Python's are", async (t) => {
  const known = ['1.0', '1.9', '1.10.2', '2.0'].map((version) => ({ version }))
  const cases = {
    '': '2.0',
    '1': '1.0',
    '==1.9': '1.9',
    '!=2.0': '1.10.2',
    '~=1.2': '1.10.2',
    '==1.10.*': '1.10.2',
    '>2': undefined,
  }
  for (const [versions, newest] of Object.entries(cases))
    t.equal(newestAmong(known, versions)?.version, newest, versions)
})
