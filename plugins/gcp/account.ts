import type { compute_v1 } from '@googleapis/compute'
import type { Host } from '../sdk/index.ts'
import { Client } from './api/client.ts'
import { type Api, Collection, type Described, type Methods, type Shape } from './api/collection.ts'
import { Operations } from './api/operations.ts'
import { Region } from './api/region.ts'
import type { Settings } from './settings.ts'

export type Address = compute_v1.Schema$Address
export type BackendService = compute_v1.Schema$BackendService
export type Disk = compute_v1.Schema$Disk
export type Firewall = compute_v1.Schema$Firewall
export type ForwardingRule = compute_v1.Schema$ForwardingRule
export type GcpRoute = compute_v1.Schema$Route
export type HealthCheck = compute_v1.Schema$HealthCheck
export type Instance = compute_v1.Schema$Instance
export type Snapshot = compute_v1.Schema$Snapshot
export type Subnet = compute_v1.Schema$Subnetwork

/** One project and region, opened. */
export type Account = Api & {
  host: Host
  settings: Settings
  compute: compute_v1.Compute
  networks: Collection<compute_v1.Schema$Network>
  subnets: Collection<Subnet>
  firewalls: Collection<Firewall>
  routes: Collection<GcpRoute>
  instances: Collection<Instance>
  disks: Collection<Disk>
  snapshots: Collection<Snapshot>
  addresses: Collection<Address>
  healthChecks: Collection<HealthCheck>
  endpointGroups: Collection<compute_v1.Schema$NetworkEndpointGroup>
  backendServices: Collection<BackendService>
  forwardingRules: Collection<ForwardingRule>
}

export function openAccount(settings: Settings, host: Host): Account {
  const client = new Client(settings)
  const { compute } = client
  const api = { client, operations: new Operations(client), region: new Region(client) }
  const collection = <Model extends Described>(
    methods: Methods<Model>,
    level: Shape['level'],
    parameter: string,
  ): Collection<Model> =>
    new Collection(api, methods, {
      level,
      parameter,
      type: parameter.endsWith('s') ? `${parameter}es` : `${parameter}s`,
    })

  return {
    ...api,
    host,
    settings,
    compute,
    networks: collection(compute.networks, 'global', 'network'),
    subnets: collection(compute.subnetworks, 'region', 'subnetwork'),
    firewalls: collection(compute.firewalls, 'global', 'firewall'),
    routes: collection(compute.routes, 'global', 'route'),
    instances: collection(compute.instances, 'zone', 'instance'),
    disks: collection(compute.disks, 'zone', 'disk'),
    snapshots: collection(compute.snapshots, 'global', 'snapshot'),
    addresses: collection(compute.addresses, 'region', 'address'),
    healthChecks: collection(compute.regionHealthChecks, 'region', 'healthCheck'),
    endpointGroups: collection(compute.networkEndpointGroups, 'zone', 'networkEndpointGroup'),
    backendServices: collection(compute.regionBackendServices, 'region', 'backendService'),
    forwardingRules: collection(compute.forwardingRules, 'region', 'forwardingRule'),
  }
}
