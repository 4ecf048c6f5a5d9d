import { openManager, scriptNode } from '../../support/manager.ts'
import { onBothSetups } from '../../support/setups.ts'

onBothSetups(async (t, backing) => {
  const { admin } = await openManager(t, backing)
  const ids = async (path: string, body?: object) => {
    const reply = await admin.request(body ? 'POST' : 'GET', path, body)
    return reply.body.items?.map((item) => item.id ?? item.sequence) ?? reply.body.message
  }
  await admin.upload('bp')
  for (const [id, labels] of Object.entries({ c: [{ env: 'dev' }], a_1: [{ Env: 'prod' }], ab1: [] })) {
    await admin.deployments.create(id, { blueprint_id: 'bp', labels, display_name: `The ${id}` })
  }

  await t.test('paging, sorting, filters and _include', async (t) => {
    const { body } = await admin.request(
      'GET',
      'deployments?_sort=created_at&_size=1&_offset=1&_include=id,blueprint_id',
    )
    t.same(body, {
      items: [{ id: 'a_1', blueprint_id: 'bp' }],
      metadata: { pagination: { total: 3, size: 1, offset: 1 }, filtered: null },
    })
    t.same(await ids('deployments?_sort=-created_at'), ['ab1', 'a_1', 'c'])
    t.same(await ids('deployments?id=c&id=ab1&blueprint_id=bp'), ['c', 'ab1'])
    t.same(await ids('deployments?_search=A_'), ['a_1'], 'an underscore is no wildcard')
    t.same(await ids('deployments?_search_name=the c'), ['c'])
    t.same(await ids('deployments?_range=created_at,,2001-01-01'), [])
    t.same(await ids('nodes?deployment_id=c&id=vm'), ['vm'])
    t.equal(
      (await admin.request('GET', 'deployments/c?_include=nothing')).body.error_code,
      'no_such_include_field_error',
    )
  })

  await t.test('searches and labels', async (t) => {
    const search = (key, operator, values = [], type = 'label') =>
      ids('searches/deployments', { filter_rules: [{ key, operator, values, type }] })
    t.same(await search('env', 'any_of', ['prod']), ['a_1'])
    t.same(await search('env', 'not_any_of', ['prod']), ['c'])
    t.same(await search('env', 'is_not', ['prod']), ['c', 'ab1'])
    t.same(await search('env', 'is_null'), ['ab1'])
    t.same(await search('id', 'starts_with', ['A'], 'attribute'), ['a_1', 'ab1'])
    t.match(await search('env', 'any_of'), /needs values/)
    await admin.deployments.setLabels('c', [{ env: 'test' }])
    t.same((await admin.request('GET', 'labels/deployments/env')).body.items, ['prod', 'test'])
  })

  await t.test("an execution's events page alike with and without a scan, and stream from any number", async (t) => {
    await admin.deploy('talker', { node_templates: { talker: scriptNode() } }, {}, { 'create.sh': 'seq 5' })
    const { id } = await admin.run('talker', 'install')
    const all = await ids(`events?execution_id=${id}`)
    t.same(all, [...all.keys()])
    for (const page of ['_offset=2&_size=3', '_sort=-timestamp&_offset=1&_size=2', '_offset=100']) {
      const [quick, scanned] = await Promise.all(
        ['', '&deployment_id=talker'].map((more) => admin.request('GET', `events?execution_id=${id}&${page}${more}`)),
      )
      t.same(quick.body, scanned.body, page)
    }
    t.same(
      (await admin.events.list({ execution_id: id, type: 'cloudify_log' })).items.map((event) => event.message.at(-1)),
      ['1', '2', '3', '4', '5'],
    )
    const streamed = []
    for await (const progress of admin.executions.follow(id, 3)) {
      if ('ended' in progress) break
      streamed.push(...progress.events.map((event) => event.sequence))
    }
    t.same(streamed, all.slice(3))
  })

  await t.test('bad input is a 4xx that names the field', async (t) => {
    const deep = `{"blueprint_id":"bp","inputs":{"a":${'['.repeat(50_000)}${']'.repeat(50_000)}}}`
    const cases: [string, string, unknown, RegExp][] = [
      ['GET', 'deployments?_size=-1', undefined, /^_size/],
      ['GET', 'deployments?_sort=constructor', undefined, /^_sort.*constructor/],
      ['GET', 'deployments?colour=red', undefined, /colour/],
      ['GET', 'deployments?created_at=soon', undefined, /^created_at: expected a time/],
      ['GET', 'deployments?id=%00', undefined, /NUL/],
      ['GET', 'deployments/%zz', undefined, /not a valid url/],
      ['GET', 'events?type=other', undefined, /^type/],
      ['GET', 'events?_range=type,cloudify_log,&_sort=type', undefined, /_sort/],
      ['PUT', 'deployments/a b', { blueprint_id: 'bp' }, /^id: expected/],
      ['PUT', 'deployments/d', {}, /^blueprint_id: it is missing/],
      ['PUT', 'deployments/d', { blueprint_id: 'bp', display_name: 'a\0' }, /^display_name/],
      ['PUT', 'deployments/d', { blueprint_id: 'bp', inputs: { size: 'big' } }, /size/],
      ['PUT', 'deployments/d', { blueprint_id: 'bp', labels: [{ 'a b': 'c' }] }, /^labels\.0\.key/],
      ['PUT', 'deployments/d', deep, /nested deeper/],
      ['PUT', 'deployments/c', { blueprint_id: 'bp' }, /exists already/],
      ['PUT', 'secrets/k', '{"value": "hunter2', /^body: expected JSON\.$/],
      ['PUT', 'secrets/k', {}, /^value/],
      ['PUT', 'users', { username: 'u', password: 'short' }, /^password: expected at least 8/],
      ['POST', 'executions', { deployment_id: 'c', workflow_id: 'install', force: 'maybe' }, /^force/],
      ['POST', 'executions', { deployment_id: 'c', workflow_id: 'install', scheduled_time: '+1h' }, /^scheduled_time/],
      [
        'POST',
        'executions',
        { deployment_id: 'c', workflow_id: 'update', parameters: { blueprint_id: 'a\0' } },
        /blueprint_id/,
      ],
      ['POST', 'executions', { deployment_id: 'c', workflow_id: 'dance' }, /no workflow 'dance'/],
    ]
    for (const [method, path, body, message] of cases) {
      const reply = await admin.request(method, path, body)
      t.match(
        { isClients: reply.status >= 400 && reply.status < 500, ...reply.body },
        { isClients: true, message, error_code: String },
        `${method} ${path}`,
      )
    }
  })
})
