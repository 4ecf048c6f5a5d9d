import type { z } from 'zod'
import type { Patience } from '../kit/poll.ts'
import type { Host } from '../sdk/index.ts'
import { Collection, type Layout } from './api/collection.ts'
import * as models from './api/models.ts'
import { type Api, type Query, Service } from './api/service.ts'
import { credentialOf } from './login/credential.ts'
import { Session } from './login/session.ts'
import type { Settings } from './settings.ts'

// From these microversions on, Nova tells of a cell that is down, and Cinder grows a volume that is attached.
const NOVA: Api = { name: 'Nova', types: ['compute'], microversion: 'compute 2.69' }
const CINDER: Api = { name: 'Cinder', types: ['volumev3', 'block-storage'], microversion: 'volume 3.50' }
const NEUTRON: Api = { name: 'Neutron', types: ['network'], version: 'v2.0' }
const GLANCE: Api = { name: 'Glance', types: ['image'], version: 'v2' }
const OCTAVIA: Api = { name: 'Octavia', types: ['load-balancer'], version: 'v2/lbaas' }

const PATIENCE_MS = 20 * 60_000

/** One project and region, opened. */
export type Project = Record<'nova' | 'cinder' | 'neutron' | 'octavia', Service> & {
  host: Host
  settings: Settings
  session: Session
  /** The visibility delay. */
  delayMs: number
  patience(signal: AbortSignal): Patience
  servers: Collection<models.Server>
  flavors: Collection<models.Flavor>
  images: Collection<models.Image>
  disks: Collection<models.Disk>
  /** These two take in what other projects share. */
  networks: Collection<models.Net>
  subnets: Collection<models.Subnet>
  routers: Collection<models.Router>
  ports: Collection<models.Port>
  groups: Collection<models.Marked>
  rules: Collection<models.Rule>
  floatingIps: Collection<models.FloatingIp>
  balancers: Collection<models.Balancer>
  listeners: Collection<models.Frontend>
  pools: Collection<models.Pool>
  monitors: Collection<models.Monitor>
}

export function openProject(settings: Settings, host: Host): Project {
  const session = new Session(credentialOf(settings), settings.ca_certificate)
  const open = (api: Api): Service => new Service(api, session)
  const [nova, cinder, neutron] = [open(NOVA), open(CINDER), open(NEUTRON)]
  const [glance, octavia] = [open(GLANCE), open(OCTAVIA)]
  const everyMs = settings.poll_interval * 1000

  const of = <Model>(
    service: Service,
    field: string,
    schema: z.ZodType<Model>,
    more?: Partial<Layout<Model>>,
  ): Collection<Model> =>
    new Collection(service, { path: `${field.replaceAll('_', '-')}s`, field, schema, ...more }, everyMs)
  // An administrator would be given every project's.
  const scope = async (signal: AbortSignal): Promise<Query> => ({ project_id: (await session.token(signal)).project })

  return {
    host,
    settings,
    session,
    nova,
    cinder,
    neutron,
    octavia,
    delayMs: settings.visibility_delay * 1000,
    patience: (signal) => ({ everyMs, withinMs: PATIENCE_MS, signal }),
    servers: of(nova, 'server', models.Server, { hasDetail: true }),
    flavors: of(nova, 'flavor', models.Flavor, { hasDetail: true }),
    images: of(glance, 'image', models.Image, { isBare: true }),
    disks: of(cinder, 'volume', models.Disk, { hasDetail: true }),
    networks: of(neutron, 'network', models.Net),
    subnets: of(neutron, 'subnet', models.Subnet),
    routers: of(neutron, 'router', models.Router, { scope }),
    ports: of(neutron, 'port', models.Port),
    groups: of(neutron, 'security_group', models.Marked, { scope }),
    rules: of(neutron, 'security_group_rule', models.Rule),
    floatingIps: of(neutron, 'floatingip', models.FloatingIp, { scope }),
    balancers: of(octavia, 'loadbalancer', models.Balancer, { scope }),
    listeners: of(octavia, 'listener', models.Frontend),
    pools: of(octavia, 'pool', models.Pool),
    monitors: of(octavia, 'healthmonitor', models.Monitor),
  }
}
