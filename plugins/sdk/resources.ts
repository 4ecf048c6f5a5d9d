import type { Failure } from './errors.ts'
import type {
  Address,
  Architecture,
  Attachment,
  CapacityType,
  LoadBalancer,
  LoadBalancerSpec,
  Machine,
  Network,
  NetworkSpec,
  Snapshot,
  Volume,
  VolumeSpec,
} from './iaas.ts'

/** A time of the week. It may run past midnight, into a day that `days` lacks. */
export type Window = {
  /** The days on which it opens. Monday is 0. */
  days: number[]
  startMinute: number
  minutes: number
  timeZone: string
}

/** Ledgers outlive releases, so what an earlier one did not store is optional, here and in the other specs. */
export type ClusterSpec = BuiltClusterSpec | AttachedClusterSpec

export type BuiltClusterSpec = ClusterSettings & {
  attached?: never
  /** The key of the control plane's first machine. */
  controlPlane: string
  /** The keys of its other machines. */
  peers?: string[]
  /** The keys of the load balancers before its API. They are one and the same if it has only one. */
  balancers?: { forUsers: string; forNodes: string }
  podCidr: string
  serviceCidr: string
  metricsServer?: boolean
  oidc?: Oidc
  /** Of all but the authorities. Left out, a year. */
  certificateLifetimeMs?: number
  /** Left out, each hour, and 24 of them. An `everyMs` of null is never. */
  etcdSnapshots?: { everyMs: number | null; kept: number }
  /** Has the control plane rebuilt from this snapshot, unless its state says that it was at that time. */
  restore?: { snapshot: string; at: number }
}

export type ClusterState = {
  endpoint: string
  /** Of its control plane's machines. */
  pricePerHour?: number
  /** What its control plane was last started with. */
  kubernetesVersion?: string
  restoredAt?: number
}

/** A cluster that someone else built, and that outlives its deployment. */
export type AttachedClusterSpec = ClusterSettings & {
  attached: {
    /** Where new nodes reach the API. */
    nodeEndpoint: string
    dnsAddress: string
    /** A Service with no `loadBalancerClass` is Slipway's too. */
    isDefaultBalancer: boolean
  }
  /** Left out, the cluster's own add-ons give new nodes their pod network and kube-proxy. */
  podCidr?: string
}

type ClusterSettings = {
  kubernetesVersion: string
  dnsDomain: string
  /** Pods' traffic between machines goes through WireGuard, and the clouds are asked for no routes. */
  overlay?: boolean
  /** How long a node may idle before it is removed. */
  scaleDownAfterMs: number
  /** False removes empty nodes only. */
  consolidate?: boolean
  /** How many of the pools' nodes scale-down may remove at once. */
  disruptionBudget?: { nodes: number } | { percent: number }
  /** When scale-down may start a removal. With none, at any time. */
  maintenanceWindows?: Window[]
  /** How long a Node may stay NotReady before it is replaced. Left out, for ever. */
  repairAfterMs?: number
  maxCostPerHour?: number
  /** Where Cluster Autoscaler reaches the provider, which then leaves the scaling to it. */
  externalAutoscaler?: { host: string; port: number }
  /** By a registry's host, the URLs to try before it. */
  registryMirrors?: Record<string, string[]>
  /** It serves the makers' `https://HOST/PATH` as `MIRROR/HOST/PATH`. */
  binaryMirror?: string
}

/** A machine on a cluster's overlay, as the others know it. `machine` and `network` are ledger keys. */
export type OverlayMember = {
  machine: string
  network: string
  publicKey: string
  address: string
  publicAddress?: string
  podCidr?: string
}

/** The issuer whose ID tokens the API server takes as logins. */
export type Oidc = { issuerUrl: string; clientId: string; usernameClaim: string; groupsClaim: string; ca?: string }

export type Taint = { key: string; value?: string; effect: 'NoSchedule' | 'PreferNoSchedule' | 'NoExecute' }

export type Bounds = { min: number; max: number }

/** Room that is kept free: for so many pods of a size, or with no size, so many of the pool's smallest machine. */
export type Spare = { count: number; size?: { cpuMillis: number; memoryBytes: number } }

export type PoolSpec = Bounds & {
  /** The key of the cluster that the pool's machines join. */
  cluster: string
  /** The blueprint's own bounds, while others that a person has set stand in for them. */
  declared?: Bounds
  machineTypes: string[]
  /** Empty means every zone of the network. */
  zones: string[]
  /** An image id, from the deployment's lock. */
  image: string
  labels: Record<string, string>
  taints: Taint[]
  /** Left out, on demand only. */
  capacityTypes?: CapacityType[]
  /** A pool is used only when those of higher weight cannot help. */
  weight?: number
  spare?: Spare
  /** The cloud's name for the identity with which its machines pull images. */
  identity?: string
}

/** A machine that a pool can buy, with the room that its Node will offer to pods. */
export type Offering = {
  type: string
  zone: string
  region: string
  architecture: Architecture
  allocatable: { cpuMillis: number; memoryBytes: number; pods: number }
  maxVolumes: number
  pricePerHour: number
  spot?: boolean
  devices?: Record<string, number>
  /** Its zone is one host, so there is only one of it. */
  isHost?: boolean
}

/** Why the provider bought a machine. With this, a provider that restarts knows what the one before it had planned. */
export type Purpose = {
  /** How many pods of each group it is for. */
  seats: Record<string, number>
  /** The keys of the machines whose pods it is to take over. */
  replaces: string[]
  /** It is their newer self, so they go once it is Ready, and until then it is not held against its pool's `max`. */
  isUpgrade?: boolean
}

/** What a pool's machines are made from. Each keeps the one that it was asked for under. */
export type Recipe = {
  image: string
  kubernetesVersion: string
  /** A digest of those two, the agent and the bootstrap. */
  build: string
}

export type MachineOrder = Partial<Recipe> & {
  type: string
  zone: string
  /** That of the machine whose place it takes. */
  address?: string
  spot?: boolean
  /** When it was bought. */
  pricePerHour?: number
  purpose?: Purpose
}

/** What a volume and a snapshot have in common: data. */
export type Holding = {
  /** The key of the volume or snapshot that it is copied from, which is not removed meanwhile. */
  source?: string
  /** Kubernetes wants it kept, so no uninstall deletes it. Left out, it is not known. */
  retain?: boolean
}

/** All of a load balancer but its members. Its `reservation` is an address's key. */
export type Frontend = Omit<LoadBalancerSpec, 'network' | 'members'>

/** What the ledger tracks. A resource is on its parent's cloud, and is removed before its parent. */
export type ResourceKinds = {
  network: { spec: NetworkSpec; state: Network }
  /** Its parent is a network. */
  cluster: { spec: ClusterSpec; state: ClusterState }
  /** Its parent is a network. Its name is the value of its Nodes' pool label. */
  pool: { spec: PoolSpec; state: { offerings: Offering[]; recipe?: Recipe } }
  /**
   * Its parent is a network, or a pool. A pool's machine has the pool's image and joins its cluster as a Node of the
   * same name. It has a `state` before that Node can register, and is `ready` once its kubelet has joined.
   */
  machine: { spec: MachineOrder; state: Machine }
  /** Its parent is the machine that the range leads to. Releasing the machine releases it too. */
  route: { spec: { cidr: string }; state: Record<string, never> }
  /** Its parent is a network. While `provisional`, it holds nothing that could be missed, and goes with its claim. */
  volume: { spec: Holding & Omit<VolumeSpec, 'source'> & { provisional?: boolean }; state: Volume }
  /** Its parent is a network. */
  snapshot: { spec: Holding; state: Snapshot }
  /** Its parent is a volume; `machine` is a machine's key. */
  attachment: { spec: { machine: string }; state: Attachment }
  /**
   * Its parent is a network; each member's `machine` is a machine's key. `serving` is the last frontend that the cloud
   * accepted. While a later one is refused, the balancer keeps that, and its members still follow its spec.
   */
  load_balancer: { spec: Omit<LoadBalancerSpec, 'network'>; state: LoadBalancer & { serving?: Frontend } }
  /** Its parent is a network; `balancer` is a load balancer's key. */
  address: { spec: { internal: boolean; balancer?: string }; state: Address }
}

export type ResourceKind = keyof ResourceKinds

/**
 * - `pending`: wanted, and not yet as its spec says. Transient failures are retried in this phase.
 * - `ready`: as its spec says.
 * - `failed`: refused for good, or found changed in its cloud. Parts of it may exist, so release it, or request it again.
 * - `lost`: it was ready, and the cloud now says for certain that it is gone.
 * - `deleting`: released, and not yet gone.
 * - `deleted`: a tombstone.
 */
export type Phase = 'pending' | 'ready' | 'failed' | 'lost' | 'deleting' | 'deleted'

/** The Kubernetes object that a resource serves. */
export type Subject = { kind: string; namespace?: string; name: string; uid: string }

export type ResourceRequest<Kind extends ResourceKind = ResourceKind> = {
  [K in Kind]: {
    kind: K
    /** Unique among a deployment's live resources of this kind: a DNS label, so at most 63 characters. */
    name: string
    /** The parent's key. Only a network has none. */
    parent: string | null
    spec: ResourceKinds[K]['spec']
    subject?: Subject
  }
}[Kind]

/** A row of the ledger. */
export type Resource<Kind extends ResourceKind = ResourceKind> = {
  [K in Kind]: ResourceRequest<K> & {
    key: string
    deployment: string
    /** A node instance's id, or `provider`. */
    owner: string
    /** The name of the IaaS plugin. */
    cloud: string
    phase: Phase
    /** What the cloud last reported. */
    state: ResourceKinds[K]['state'] | null
    /** Why the last attempt, or the last look-up, failed. */
    failure: Failure | null
    /** A look-up has been asked for, and its cloud has not answered yet. */
    checking?: boolean
    /** Someone else made it, so it is never changed or deleted, and its spec is empty. */
    adopted?: boolean
    createdAt: string
    /** Grows with each change to any resource of the deployment. */
    revision: number
  }
}[Kind]
