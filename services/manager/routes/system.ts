import { hostname } from 'node:os'
import { z } from 'zod'
import type { Status } from '../../client/index.ts'
import { CLOUDIFY_API, SLIPWAY_API } from '../../client/paths.ts'
import { listOf, mapping } from '../../client/schemas/common.ts'
import { status, version } from '../../client/schemas/system.ts'
import { blueprintSchema } from '../../dsl/index.ts'
import type { Engine } from '../../engine/engine.ts'
import { messageOf } from '../../engine/refusal.ts'
import { reasonToIdle } from '../../engine/standing.ts'
import { ARCHIVE_LIMITS } from '../../packages/index.ts'
import { keys } from '../../store/index.ts'
import { type Route, route } from '../http/route.ts'

/** The release of Cloudify whose API the manager serves. */
const CLOUDIFY_RELEASE = '7.0.5'

const storeFault = ({ store }: Engine): Promise<string | undefined> =>
  keys.masterKeyId(store.sql).then(() => undefined, messageOf)

async function health(engine: Engine): Promise<Status> {
  const idleness = await reasonToIdle(engine.store).catch(() => undefined)
  const faults = {
    Manager: undefined,
    Store: await storeFault(engine),
    'Sealing key': engine.store.vault.fault?.message,
    ...(idleness && { Authority: idleness }),
  }
  const services: Status['services'] = {}
  for (const [name, fault] of Object.entries(faults)) {
    services[name] = fault ? { status: 'Inactive', extra_info: { fault } } : { status: 'Active', extra_info: {} }
  }
  return { status: Object.values(faults).some(Boolean) ? 'Fail' : 'OK', services }
}

/** Cloudify's Go client can read only this older shape. */
const goStatus = z.object({
  status: z.string(),
  services: z.array(z.object({ display_name: z.string(), instances: z.array(z.object({ state: z.string() })) })),
})

const forGo = ({ status, services }: Status): z.infer<typeof goStatus> => ({
  status: status === 'OK' ? 'running' : 'failed',
  services: Object.entries(services).map(([display_name, service]) => ({
    display_name,
    instances: [{ state: service.status === 'Active' ? 'running' : 'failed' }],
  })),
})

const fixed = <Reply>(url: string, summary: string, reply: z.ZodType<Reply>, value: Reply): Route =>
  route({ method: 'GET', url, summary, access: 'account', reply, handle: async () => value })

const fixedList = (name: string, summary: string, items: z.infer<typeof mapping>[]): Route =>
  fixed(`${CLOUDIFY_API}/${name}`, summary, listOf(mapping), {
    items,
    metadata: { pagination: { total: items.length, size: 1000, offset: 0 }, filtered: null },
  })

/** `cfy` takes a manager, a broker and a database with one address for a single server, and then asks for no other. */
const SINGLE_SERVER = {
  hostname: hostname(),
  name: hostname(),
  host: '127.0.0.1',
  private_ip: '127.0.0.1',
  public_ip: '127.0.0.1',
}

export const systemRoutes: Route[] = [
  route({
    method: 'GET',
    url: `${SLIPWAY_API}/blueprint.schema.json`,
    summary: 'Get the JSON Schema of blueprints',
    access: 'anyone',
    reply: mapping,
    handle: async () => blueprintSchema(),
  }),
  ...['/api/version', `${CLOUDIFY_API}/version`].map((url) =>
    route({
      method: 'GET',
      url,
      summary: 'Get the version',
      access: 'account',
      reply: version,
      handle: async ({ manager }) => ({
        version: CLOUDIFY_RELEASE,
        edition: 'community' as const,
        distribution: 'slipway',
        distro_release: manager.version,
        slipway_version: manager.version,
      }),
    }),
  ),
  route({
    method: 'GET',
    url: `${CLOUDIFY_API}/status`,
    summary: 'Get the health of the manager',
    access: 'account',
    reply: z.union([status, goStatus]),
    async handle({ engine, request }) {
      const found = await health(engine)
      return request.headers['user-agent']?.startsWith('Go-http-client') ? forGo(found) : found
    },
  }),
  route({
    method: 'GET',
    url: `${SLIPWAY_API}/process`,
    summary: 'Get the id of the process that answers',
    access: 'sys_admin',
    reply: z.object({ pid: z.int() }),
    handle: async () => ({ pid: process.pid }),
  }),
  fixed(`${CLOUDIFY_API}/maintenance`, 'Get the maintenance mode', mapping, { status: 'deactivated' }),
  fixed(`${CLOUDIFY_API}/provider/context`, "Get Cloudify's provider context", mapping, {
    name: 'slipway',
    context: {},
  }),
  fixedList('managers', 'List managers, for cfy', [SINGLE_SERVER]),
  fixedList('brokers', 'List brokers, for cfy', [SINGLE_SERVER]),
  fixedList('db-nodes', 'List databases, for cfy', [SINGLE_SERVER]),
  fixedList('config', 'List the limits that cfy checks', [
    { name: 'blueprint_folder_max_size_mb', value: ARCHIVE_LIMITS.archiveBytes / 2 ** 20, scope: 'rest' },
    { name: 'blueprint_folder_max_files', value: ARCHIVE_LIMITS.entries, scope: 'rest' },
  ]),
]
