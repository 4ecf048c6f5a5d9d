import type { GuestProgram } from './guest.ts'

/** Who a resource belongs to. Both parts are lower-case letters and digits, which every cloud's tags accept. */
export type Owner = { manager: string; deployment: string }

/** The identity of one resource, for ever. It goes into the cloud's tags and idempotency token. */
export type ResourceKey = {
  /** 16 random lower-case letters and digits, never reused. */
  id: string
  owner: Owner
  /** The UID of the Kubernetes object that asked for the resource. */
  subject?: string
  /**
   * Narrows the key to one of the cloud's resources. `find` then answers with that one, whoever made it: so an existing
   * one is adopted. `ensure` and `remove` touch only that one: so a twin that a late call made is told from the first.
   */
  cloudId?: string
}

/** What every resource reports. Specs refer to other resources by `id`. */
export type Identified = {
  /** The `id` of the key that it was made under. */
  key: string
  /** The cloud's own identifier. */
  id: string
}

export interface Resources<Spec, State extends Identified> {
  /** Creates or converges, also after a call that was cut short. The same key always means the same resource. */
  ensure(key: ResourceKey, spec: Spec, signal: AbortSignal): Promise<State>
  /** Undefined only when the cloud says that it is gone. Throws when it cannot tell. */
  find(key: ResourceKey, signal: AbortSignal): Promise<State | undefined>
  list(owner: Owner, signal: AbortSignal): AsyncIterable<State>
  /** Removes every part, of a half-made resource too. Succeeds when it is already gone. */
  remove(key: ResourceKey, signal: AbortSignal): Promise<void>
}

export type Architecture = 'amd64' | 'arm64'

export type MachineType = {
  name: string
  architecture: Architecture
  cpus: number
  memoryMiB: number
  maxVolumes: number
  region: string
  zones: string[]
  pricePerHour: number
  /** Left out, it is not sold on a spot market. */
  spotPricePerHour?: number
  /** What its Node offers once a device plugin runs there, such as `{ 'nvidia.com/gpu': 4 }`. */
  devices?: Record<string, number>
}

export interface Catalog {
  /** The named types. One that differs from zone to zone comes once for each form. An unknown name is `invalid`. */
  machineTypes(names: string[], signal: AbortSignal): Promise<MachineType[]>
  /** What an image name means now, as an id that will never mean anything else. */
  resolveImage(name: string, signal: AbortSignal): Promise<string>
}

/** A port, and who may reach it. With no ranges, nobody may. Left out, the protocol is TCP. */
export type Opening = { port: number; ranges: string[]; protocol?: 'UDP' }

export type NetworkSpec = {
  /** Left out, the plugin chooses a free range. */
  cidr?: string
  /** The cloud's id of an existing network, of which this one is to be a part. Nothing that is there already changes. */
  within?: string
  /**
   * What is open to the outside on every machine, on a cloud that has a firewall. It changes in place. Machines reach
   * each other, and so do the ranges that routes lead to. A load balancer opens its members' ports to its own clients.
   */
  openings?: Opening[]
}

export type Network = Identified & { cidr: string; zones: string[] }

/** Sends a range of pod addresses to a machine. */
export type Route = { network: string; cidr: string; machine: string }

export interface Routes {
  addRoute(route: Route, signal: AbortSignal): Promise<void>
  /** Leaves the range alone if it now leads to another machine. Succeeds when the route or the machine is gone. */
  removeRoute(route: Route, signal: AbortSignal): Promise<void>
  /** The routes that are in force. Without this, one that is removed behind Slipway's back is not put back. */
  listRoutes?(network: string, signal: AbortSignal): Promise<Route[]>
}

export type MachineSpec = {
  /** The host name. */
  name: string
  network: string
  type: string
  zone: string
  image: string
  /** Bought on the spot market, so the cloud may take it back. */
  spot?: boolean
  /** The cloud's name for an existing identity, which the machine then has. Left out, it has no credential at all. */
  identity?: string
  /** The private address of the machine whose place it takes. A cloud that cannot give it that one gives it another. */
  address?: string
  /** A shell script that root runs once, at first boot. `ensure` need not wait for that. */
  userData: string
}

export type Machine = Identified & {
  /** The Node's `spec.providerID`. Its form never changes between releases. */
  providerId: string
  status: 'running' | 'stopped'
  type: string
  zone: string
  region: string
  privateAddress: string
  publicAddress?: string
}

/** A way in by SSH. */
export type Login = {
  address: string
  port?: number
  /** Left out, root. Anyone else must have sudo without a password. */
  user?: string
  privateKey: string
  /** The public keys by which the host may prove who it is, as lines of a `.pub` file. */
  hostKeys: string[]
  jump?: Omit<Login, 'jump'>
}

/** What a new volume is a copy of. It is on the same account, in any zone, and no larger than the volume. */
export type VolumeSource = { kind: 'snapshot' | 'volume'; id: string }

/** What kind of disk, in the cloud's own terms. It is fixed when the disk is made. What is left out, the plugin chooses. */
export type DiskGrade = { type?: string; iops?: number; throughputMiB?: number }

export type VolumeSpec = {
  zone: string
  grade?: DiskGrade
  /** A volume grows in place, attached or not, and never shrinks. */
  sizeBytes: number
  /** Only a cloud that has snapshots is given one, and it counts only while the volume is being made. */
  source?: VolumeSource
}

export type Volume = Identified & {
  zone: string
  sizeBytes: number
  attachedTo?: string
  /** What was never written reads as random bytes, as on some encrypted disks, and not as zeros. */
  blankIsNoise?: boolean
  /** It is on the disk of the one host that its zone is, so that host's node is never scaled down. */
  isOnHost?: boolean
}

export type Attachment = {
  /** The block device's path inside the machine. */
  device: string
}

export interface Attachments {
  /** A volume that is attached to another machine is refused. */
  attach(volume: string, machine: string, signal: AbortSignal): Promise<Attachment>
  /** Succeeds when the volume is not attached to that machine, or either is gone. */
  detach(volume: string, machine: string, signal: AbortSignal): Promise<void>
}

export type SnapshotSpec = { volume: string }

/** `sizeBytes` is that of the smallest volume that can be made from it. */
export type Snapshot = Identified & { sizeBytes: number }

export type AddressSpec = {
  network: string
  internal: boolean
  /** A load balancer whose present address is to be the one reserved. A cloud that cannot do that reserves another. */
  balancer?: string
}

export type Address = Identified & { address: string }

export type Listener = { protocol: 'TCP' | 'UDP'; port: number; targetPort: number }

export type LoadBalancerSpec = {
  network: string
  listeners: Listener[]
  members: { machine: string; address: string }[]
  /** Who may connect. Empty means anyone. */
  sourceRanges: string[]
  /** An HTTP probe of each member. Without one, a member is healthy when its target port accepts connections. */
  healthCheck?: { port: number; path: string }
  /** Keeps each client address on one member. */
  sticky: boolean
  /** Starts each connection to a member with a header of the PROXY protocol, version 2. */
  proxyProtocol?: boolean
  /** Reachable only from its network. This never changes. */
  internal?: boolean
  /** The id of a reserved address. It never changes, but can be added when it is the address that the balancer has. */
  reservation?: string
  /** How long connections through a member that has been taken out are to be left running. */
  drainSeconds?: number
}

export type LoadBalancer = Identified & {
  /** An IP address or a host name. */
  address: string
  /** Packets reach a member as the client sent them, to this address and a listener's `port`. The member translates. */
  passthrough?: boolean
}

export interface Drift<Spec> {
  /** How a resource differs from its spec, as a clause: `its listeners were changed`. It changes nothing. */
  drift?(key: ResourceKey, spec: Spec, signal: AbortSignal): Promise<string | undefined>
}

/** Machines that a blueprint asks for: `least` at its install, of any of the types, and `most` once it has grown. */
export type Demand = {
  types: string[]
  /** A name, as `resolveImage` takes it. */
  image: string
  capacityTypes: CapacityType[]
  identity?: string
  least: number
  most: number
}

export type CapacityType = 'on-demand' | 'spot'

/** What a workflow is about to ask of a cloud. */
export type Needs = {
  networks: NetworkSpec[]
  machines: Demand[]
  /** The blueprint's own load balancers. Those of Services come later, and are not known. */
  balancers?: { internal: boolean }[]
  /** Some of it may stand already, so a quota is no reason to refuse it. */
  isUnderWay: boolean
}

/** One account and region of one cloud. */
export interface Iaas {
  /** How long a resource that was just made, or that an aborted call is still making, can stay out of sight of `find` and `list`. */
  readonly visibilityDelayMs: number
  /** The most calls that one worker starts in a second on this account. Left out, there is no limit. */
  readonly callsPerSecond?: number
  /** True when only the computer that made a resource can reach it. That computer's workers then take all its tasks. */
  readonly hostBound?: boolean
  /** True when each zone is one host. It then holds one machine at most, and a volume never leaves its host. */
  readonly zonesAreHosts?: boolean
  /** Throws when nothing, or not what is needed, could be made here, and names all that is missing. Changes nothing. */
  check(signal: AbortSignal, needs?: Needs): Promise<void>
  /** The way into a machine that was there before Slipway. With this, a machine need not run its user data. */
  loginTo?(machine: Machine, signal: AbortSignal): Promise<Login>
  readonly guest?: GuestProgram
  readonly catalog: Catalog
  /** Without routes, pods reach each other through an overlay. */
  readonly networks: Resources<NetworkSpec, Network> & Partial<Routes>
  /** Removing a machine detaches its volumes, and never deletes them. */
  readonly machines: Resources<MachineSpec, Machine>
  /** Removing an attached volume is refused. */
  readonly volumes: Resources<VolumeSpec, Volume> & Attachments
  /** A spec that the cloud cannot serve in full, such as one with UDP, is `invalid` and changes nothing. */
  readonly loadBalancers: Resources<LoadBalancerSpec, LoadBalancer> & Drift<LoadBalancerSpec>
  /** One holds a volume as it was at one moment, and outlives it. `ensure` returns once it can be restored. */
  readonly snapshots?: Resources<SnapshotSpec, Snapshot>
  /** One outlives the load balancer that uses it. Removing one that is in use is refused. */
  readonly addresses?: Resources<AddressSpec, Address>
}
