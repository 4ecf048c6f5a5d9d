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
  /** The named types. An unknown name is `invalid`. */
  machineTypes(names: string[], signal: AbortSignal): Promise<MachineType[]>
  /** What an image name means now, as an id that will never mean anything else. */
  resolveImage(name: string, signal: AbortSignal): Promise<string>
}

export type NetworkSpec = {
  /** Left out, the plugin chooses a free range. */
  cidr?: string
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
  /** A shell script that root runs once, at first boot, before the machine accepts SSH. */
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

export type VolumeSpec = { zone: string; sizeBytes: number }

export type Volume = Identified & { zone: string; sizeBytes: number; attachedTo?: string }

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
}

export type LoadBalancer = Identified & { address: string }

/** One account and region of one cloud. */
export interface Iaas {
  /** How long a resource that was just made can stay out of sight of `find` and `list`. */
  readonly visibilityDelayMs: number
  /** The most calls that one worker starts in a second on this account. Left out, there is no limit. */
  readonly callsPerSecond?: number
  /** True when only the computer that made a resource can reach it. That computer's workers then take all its tasks. */
  readonly hostBound?: boolean
  /** Throws, with the remedy, when nothing could be made here. Changes nothing. */
  check(signal: AbortSignal): Promise<void>
  readonly catalog: Catalog
  readonly networks: Resources<NetworkSpec, Network> & Routes
  /** Removing a machine detaches its volumes, and never deletes them. */
  readonly machines: Resources<MachineSpec, Machine>
  /** Removing an attached volume is refused. */
  readonly volumes: Resources<VolumeSpec, Volume> & Attachments
  readonly loadBalancers: Resources<LoadBalancerSpec, LoadBalancer>
}
