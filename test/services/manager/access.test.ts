import t from 'tap'
import { ADMIN_PASSWORD, basic, ONE_NODE, openManager, valueNode } from '../../support/manager.ts'

const manager = await openManager(t)
const { admin, request, engine } = manager
const [ann, bob, vera, otto] = [
  await manager.member('ann', 'user'),
  await manager.member('bob', 'user'),
  await manager.member('vera', 'viewer'),
  await manager.member('otto', 'admin', 'elsewhere'),
]
const idsOf = ({ items }) => items.map((item) => item.id ?? item.key)
const statusAs = async (headers) => (await request(headers, 'GET', 'status')).status

t.test('a password is stored hashed, and a change to a user counts from the next request', async (t) => {
  await admin.users.create({ username: 'cy', password: 'first password', role: 'user' })
  t.notMatch(JSON.stringify(await engine.store.sql.selectFrom('users').selectAll().execute()), 'first password')
  t.equal(await statusAs(basic('cy', 'first password')), 200)
  await admin.users.change('cy', { password: 'second password' })
  t.equal(await statusAs(basic('cy', 'first password')), 401)

  const { value } = (await request(basic('cy', 'second password'), 'POST', 'tokens', {})).body
  t.equal((await request({ 'authentication-token': value }, 'POST', 'users/cy', { role: 'sys_admin' })).status, 403)
  await admin.users.delete('cy')
  t.equal(await statusAs({ 'authentication-token': value }), 401)
  await t.rejects(admin.users.delete('admin'), { code: 'illegal_action_error' })
})

t.test('a token expires, and cannot make one that outlives it', async (t) => {
  const short = await ann.tokens.create({ expiration_date: '+1h' })
  const holder = manager.callerWith({ token: short.value })
  t.equal((await holder.tokens.create({ expiration_date: '+30d' })).expiration_date, short.expiration_date)
  await engine.store.transaction((tx) =>
    tx.updateTable('tokens').set({ expiresAt: Date.now() }).where('id', '=', short.id).execute(),
  )
  engine.queue.publish('accounts')
  await t.rejects(holder.status(), /the token has expired/)
  await t.rejects(ann.tokens.create({ expiration_date: '2001-01-01' }), /expiration_date/)
})

t.test('what is private is seen by its creator and by admins', async (t) => {
  await ann.upload('diary', ONE_NODE, { visibility: 'private' })
  await ann.deployments.create('diary', { blueprint_id: 'diary', visibility: 'private' })
  const { id } = await ann.run('diary', 'install')
  t.same(idsOf(await admin.blueprints.list()), ['diary'])
  for (const list of ['blueprints', 'deployments', 'executions', 'events', 'nodes', 'nodeInstances']) {
    t.ok((await ann[list].list()).items.length > 0, `ann has ${list}`)
    t.same((await bob[list].list()).items, [], `bob sees no ${list}`)
  }
  t.same((await bob.events.list({ execution_id: id })).items, [])
  await t.rejects(bob.deployments.create('copy', { blueprint_id: 'diary' }), { status: 404 })
  await t.rejects(
    bob.upload('importer', { imports: ['slipway/types.yaml', 'd--blueprint:diary'] }),
    /no such blueprint/,
  )
  await bob.deploy('bobs')
  await t.rejects(bob.run('bobs', 'update', { blueprint_id: 'diary' }), { status: 404 })
})

t.test("a blueprint is no way to another's private secret", async (t) => {
  await ann.secrets.create('anns', { value: 'for ann alone', visibility: 'private' })
  const direct = { node_templates: { leak: valueNode({ get_secret: 'anns' }) } }
  await t.rejects(bob.deploy('direct', direct), { code: 'unknown_deployment_secret_error' })
  await t.rejects(bob.run('bobs', 'update', { blueprint_id: 'direct' }), { status: 403 })

  const leak = {
    ...valueNode({ get_secret: { get_attribute: ['name', 'value'] } }),
    relationships: [{ type: 'cloudify.relationships.depends_on', target: 'name' }],
  }
  for (const [caller, id, status] of [
    [bob, 'by-bob', 'failed'],
    [ann, 'by-ann', 'terminated'],
  ]) {
    await caller.deploy(id, { node_templates: { name: valueNode('anns'), leak } })
    t.equal((await caller.run(id, 'install')).status, status, id)
  }
})

t.test('what is global is used from every tenant, and changed by system administrators', async (t) => {
  await t.rejects(ann.upload('shared', ONE_NODE, { visibility: 'global' }), { status: 403 })
  await admin.secrets.create('shared', { value: 'for all', visibility: 'global', is_hidden_value: true })
  await admin.upload(
    'shared',
    { node_templates: { user: valueNode({ get_secret: 'shared' }) } },
    { visibility: 'global' },
  )
  await otto.deployments.create('ottos', { blueprint_id: 'shared' })
  t.equal((await otto.run('ottos', 'install')).status, 'terminated')
  t.equal((await otto.secrets.get('shared')).value, '')
  await t.rejects(otto.blueprints.delete('shared'), { status: 403 })
  await t.rejects(otto.secrets.create('shared', { value: 'a shadow' }), { status: 409 })
  await t.rejects(admin.blueprints.delete('shared'), /one in another tenant/)
  await t.rejects(admin.blueprints.setVisibility('shared', 'tenant'), /cannot be narrowed/)
  await t.rejects(admin.tenants.delete('elsewhere'), /still has deployments/)
})

t.test('a hidden value is for its creator and admins, and no value is for viewers', async (t) => {
  await ann.secrets.create('hidden', { value: { a: ['b'] }, is_hidden_value: true })
  await ann.secrets.create('open', { value: 'plain' })
  const read = (key) =>
    Promise.all([ann, admin, bob, vera].map(async (caller) => (await caller.secrets.get(key)).value))
  t.same(await read('hidden'), [{ a: ['b'] }, { a: ['b'] }, '', ''])
  t.same(await read('open'), ['plain', 'plain', 'plain', ''])
  await t.rejects(bob.secrets.update('hidden', { is_hidden_value: false }), { status: 403 })
  await t.rejects(bob.secrets.create('hidden', { value: 'x', update_if_exists: true }), { status: 403 })
})

t.test('the audit log has who did what and when, and no value', async (t) => {
  await ann.secrets.create('audited', { value: 'not for the log' })
  await bob.secrets.get('audited')
  await t.rejects(vera.secrets.delete('audited'))
  const { items } = await admin.audit.list({ _search: 'secrets/audited' })
  t.same(
    items.map(({ username, action, status }) => [username, action, status]),
    [
      ['ann', 'Create a secret', 200],
      ['bob', 'Read a secret', 200],
      ['vera', 'Delete a secret', 403],
    ],
  )
  t.notMatch(JSON.stringify(await admin.audit.list()), /not for the log|first password/)
  t.same(new Set((await otto.audit.list()).items.map((entry) => entry.tenant_name)), new Set(['elsewhere']))
})

t.test('failed logins are limited, even in a burst, and tokens go on working', async (t) => {
  const burst = await Promise.all(Array.from({ length: 15 }, (_, guess) => statusAs(basic('admin', `guess ${guess}`))))
  t.same(
    burst.toSorted((a, b) => a - b),
    [...Array(10).fill(401), ...Array(5).fill(429)],
  )
  const right = await request(basic('admin', ADMIN_PASSWORD), 'GET', 'status')
  t.equal(right.status, 429)
  t.match(right.headers.get('retry-after'), /^\d+$/)
  t.equal((await admin.status()).status, 'OK')
})
