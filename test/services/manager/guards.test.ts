// Walks every route of the OpenAPI document. A new route is refused to everyone here until it is listed as open to them.
import t from 'tap'
import { deployments } from '../../../services/store/index.ts'
import { openManager, valueNode } from '../../support/manager.ts'

const manager = await openManager(t)
const { admin, engine } = manager

// Everything in the default tenant has the id `mine`, and says MARK wherever it can.
const MARK = 'only-for-the-default-tenant'
await admin.deploy(
  'mine',
  { description: MARK, node_templates: { node: valueNode(MARK) } },
  { labels: [{ mine: MARK }] },
)
await admin.deploy('other')
await admin.secrets.create('mine', { value: MARK })
const execution = await admin.run('mine', 'install')
const [instance] = (await admin.nodeInstances.list({ deployment_id: 'mine' })).items
const token = await admin.tokens.create({ description: MARK })

const { paths } = (await manager.request({}, 'GET', '/openapi.json')).body
const operations = Object.entries(paths).flatMap(([path, methods]) =>
  Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
)

const IDS = {
  executions: execution.id,
  'node-instances': instance.id,
  tokens: token.id,
  users: 'admin',
  tenants: 'default_tenant',
}

/** The operations that were not refused, and all that was said. */
async function walk(headers: Record<string, string>, refusals: number[]) {
  const open = []
  let said = ''
  for (const operation of operations) {
    const [method, template] = operation.split(' ')
    const path = template.replaceAll(/([\w-]+)\/\{\w+\}/g, (_, kind) => `${kind}/${IDS[kind] ?? 'mine'}`)
    const fields = {
      deployment_id: 'mine',
      workflow_id: 'install',
      blueprint_id: 'mine',
      action: 'cancel',
      labels: [],
      visibility: 'tenant',
    }
    const body = operation.includes('/users/') ? { password: 'taken over' } : fields
    const reply = await manager.request(
      headers,
      method,
      `${path}?_all_tenants=true`,
      method === 'GET' ? undefined : body,
    )
    t.ok(reply.status < 500, `${operation} does not fail`)
    if (!refusals.includes(reply.status)) open.push(operation.replace('/api/v3.1', '').replace('/api/slipway/v1', ''))
    said += JSON.stringify(reply.body ?? '')
  }
  return { open: open.sort(), said }
}

const PUBLIC = [
  'GET /blueprint.schema.json',
  'GET /healthz',
  'GET /metrics',
  'GET /ok',
  'GET /openapi.json',
  'GET /readyz',
  'POST /session/by-code',
  'POST /successions',
]

t.test('no one gets only what is public', async (t) => {
  t.ok(operations.length > 70)
  t.same((await walk({}, [401])).open, PUBLIC)
  t.same((await walk({ 'authentication-token': `ctok-${token.id}-wrong` }, [401])).open, PUBLIC)
})

t.test('a viewer changes nothing but their own credentials', async (t) => {
  const { open } = await walk((await manager.member('vera', 'viewer')).headers, [403])
  t.same(
    open.filter((operation) => !operation.startsWith('GET')),
    [
      'DELETE /session',
      'DELETE /tokens/{id}',
      'POST /deployments/{id}/cluster/kubeconfigs',
      'POST /searches/blueprints',
      'POST /searches/deployments',
      'POST /session',
      'POST /session/by-code',
      'POST /session/codes',
      'POST /successions',
      'POST /tokens',
    ],
  )
  for (const closed of ['GET /users', 'GET /users/{name}', 'GET /audit', 'GET /process'])
    t.notOk(open.includes(closed), closed)
  t.equal((await admin.tokens.get(token.id)).id, token.id, "another's token is still there")
})

t.test("another tenant's admin sees and changes nothing", async (t) => {
  const { headers } = await manager.member('otto', 'admin', 'elsewhere')
  const fromTheirs = await walk(headers, [403, 404, 400])
  t.same(
    fromTheirs.open.filter((operation) => operation.includes('{')),
    [],
  )
  t.notMatch(fromTheirs.said, MARK)

  const inOurs = await walk({ ...headers, tenant: 'default_tenant' }, [403, 404])
  const ofAnyAccount =
    /^(GET \/(api\/version|version|status|maintenance|provider\/context|managers|brokers|db-nodes|config|user|tenants|tokens)|POST \/(tokens|session|session\/codes)|DELETE \/session)$/
  t.same(
    inOurs.open.filter((operation) => !ofAnyAccount.test(operation)),
    PUBLIC,
  )
  t.notMatch(inOurs.said, MARK)
})

t.test("a provider's token reaches its own cluster's resources and nothing else", async (t) => {
  const walkAs = async (id: string) => {
    const { uid } = await deployments.find(engine.store.sql, 'default_tenant', id)
    return (await walk((await manager.providerOf(uid)).headers, [403])).open.filter(
      (operation) => !PUBLIC.includes(operation),
    )
  }
  t.same(await walkAs('mine'), [
    'DELETE /deployments/{id}/resources/{key}',
    'GET /deployments/{id}/ledger',
    'POST /deployments/{id}/adoptions',
    'POST /deployments/{id}/resources',
    'POST /deployments/{id}/resources/{key}/check',
  ])
  t.same(await walkAs('other'), [])
})
