// A real manager in the test's own process, on loopback.
import { join } from 'node:path'
import { Readable } from 'node:stream'
import type { Test } from 'tap'
import { PLUGIN_TABLE } from '../../plugins/index.ts'
import { probesOf } from '../../services/cli/wiring/engine.ts'
import { Connection, type Credentials, createClient } from '../../services/client/index.ts'
import { nodeTransport } from '../../services/client/node-transport.ts'
import { ensureAdmin, issueToken, startServer, storeRegistry } from '../../services/manager/index.ts'
import { ROUTES } from '../../services/manager/routes/index.ts'
import { accounts, DEFAULT_TENANT, type TenantRole } from '../../services/store/index.ts'
import { tarGz } from './archives.ts'
import { type Backing, blueprintText, NEVER, openRig } from './rig.ts'

export const ADMIN_PASSWORD = 'correct horse'

export const valueNode = (value: unknown) => ({ type: 'slipway.nodes.Value', properties: { value } })

export const scriptNode = (inputs = {}) => ({
  type: 'cloudify.nodes.Root',
  interfaces: { 'cloudify.interfaces.lifecycle': { create: { implementation: 'create.sh', inputs, max_retries: 0 } } },
})

export const ONE_NODE = {
  inputs: { size: { type: 'integer', default: 1 } },
  node_templates: { vm: valueNode({ get_input: 'size' }) },
  outputs: { size: { value: { get_attribute: ['vm', 'value'] } } },
}

export function archiveOf(blueprint: object, files: Record<string, string> = {}): Buffer {
  const all = Object.entries({ 'blueprint.yaml': blueprintText(blueprint), ...files })
  return tarGz(...all.map(([name, content]) => ({ name: `package/${name}`, content })))
}

export const uploadOf = (bytes: Buffer) => ({ size: bytes.length, content: Readable.from([bytes]) })

export const basic = (user: string, password: string) => ({ authorization: `Basic ${btoa(`${user}:${password}`)}` })

/** Every success that a test sees is held to the schema that the OpenAPI document gives for it. */
function checkReply(method: string, url: URL, body: unknown) {
  const fits = ROUTES.filter(
    (route) => route.method === method && new RegExp(`^${route.url.replaceAll(/:\w+/g, '[^/]+')}$`).test(url.pathname),
  )
  const route = fits.find((one) => one.url === url.pathname) ?? fits[0]
  if (!url.searchParams.has('_include')) route.reply.parse(body)
}

export async function openManager(t: Pick<Test, 'teardown'>, backing: Backing = {}, settings = {}, plugins = {}) {
  const rig = await openRig(backing, plugins, settings)
  const { engine } = rig
  await ensureAdmin(engine, ADMIN_PASSWORD)
  const keySource = { read: async () => [rig.masterKey] }
  const home = { snapshots: join(rig.folder, 'snapshots'), inherit: async () => false }
  const server = await startServer(
    {
      engine,
      keySource,
      home,
      probes: probesOf(engine, NEVER, () => [storeRegistry(engine)]),
      builtInPlugins: PLUGIN_TABLE,
      version: '0.0.0',
    },
    { host: '127.0.0.1', ports: [0], behindProxy: false },
  )
  t.teardown(() => server.close().then(() => rig.close()))

  /** A path that does not start with a slash is under /api/v3.1. */
  async function request(headers: Record<string, string>, method: string, path: string, body?: unknown) {
    const url = new URL(path, `${server.url}/api/v3.1/`)
    const isRaw = body instanceof FormData || body instanceof Buffer || typeof body === 'string'
    const type = body instanceof FormData ? {} : { 'content-type': 'application/json' }
    const response = await fetch(url, {
      method,
      headers: { ...type, ...headers },
      body: isRaw ? body : JSON.stringify(body),
    })
    const isJson = response.headers.get('content-type')?.startsWith('application/json')
    const reply = isJson ? await response.json() : await response.body?.cancel()
    if (isJson && response.ok) checkReply(method, url, reply)
    return { status: response.status, body: reply, headers: response.headers }
  }

  function callerWith(credentials: Credentials & { token: string }, tenant = DEFAULT_TENANT) {
    const client = createClient(new Connection({ url: server.url, credentials, tenant }, nodeTransport()))
    const headers = { 'authentication-token': credentials.token, tenant }
    const upload = (id: string, blueprint: object = ONE_NODE, params = {}, files = {}) =>
      client.blueprints.upload(id, params, uploadOf(archiveOf(blueprint, files)))
    return {
      ...client,
      headers,
      upload,
      request: (method: string, path: string, body?: unknown) => request(headers, method, path, body),
      async deploy(id: string, blueprint: object = ONE_NODE, more = {}, files = {}) {
        await upload(id, blueprint, {}, files)
        return client.deployments.create(id, { blueprint_id: id, ...more })
      },
      async run(deployment_id: string, workflow_id: string, parameters = {}) {
        return this.ended((await client.executions.start({ deployment_id, workflow_id, parameters })).id)
      },
      async ended(id: string) {
        for await (const progress of client.executions.follow(id, 0)) if ('ended' in progress) return progress.ended
      },
    }
  }

  async function holderOf(holder: { username?: string; deployment?: string }, tenant?: string) {
    const { value } = await issueToken(engine, {
      username: null,
      deployment: null,
      description: '',
      expiresAt: null,
      ...holder,
    })
    return callerWith({ token: value }, tenant)
  }

  const admin = await holderOf({ username: 'admin' })
  return {
    ...rig,
    url: server.url,
    request,
    admin,
    callerWith,
    providerOf: (uid: string) => holderOf({ deployment: uid }),
    /** A user with a token and no password, whose hashing would take most of a test's time. */
    member: async (name: string, role: TenantRole, tenant = DEFAULT_TENANT) => {
      if (!(await accounts.findTenant(engine.store.sql, tenant))) await admin.tenants.create(tenant)
      await engine.store.transaction((tx) =>
        accounts.insertUser(tx, { name, passwordHash: '', role: 'default', createdAt: Date.now() }),
      )
      await admin.tenants.setUser(tenant, name, role)
      return holderOf({ username: name }, tenant)
    },
  }
}
