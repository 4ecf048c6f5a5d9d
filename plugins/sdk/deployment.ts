import type { Json } from './json.ts'

/** Every version that a deployment resolved. */
export interface Lock {
  /** The value locked under this name. The first call resolves it, and it never moves by itself. */
  pin<Value extends Json>(name: string, resolve: () => Promise<Value>): Promise<Value>
  get<Value extends Json>(name: string): Promise<Value | undefined>
  /** Notes a value that the blueprint itself gives, in place of any other. */
  record(name: string, value: Json): Promise<void>
}

/** Durable values of a deployment. They are sealed when stored, so credentials belong here. */
export interface KeptValues {
  get<Value extends Json>(name: string): Promise<{ value: Value; version: number } | undefined>
  /** Writes only if the stored version is still `version`, where 0 means that there is none. */
  compareAndSet(name: string, version: number, value: Json): Promise<boolean>
  delete(name: string): Promise<void>
}

/** Durable values of an IaaS plugin, for a cloud that cannot tag what it holds. All of a tenant's deployments share them. */
export interface Records extends KeptValues {
  /** The values whose names start so. */
  list<Value extends Json>(prefix: string): Promise<Value[]>
}

/** Files that the store keeps by their SHA-256 digest, for as long as the deployment exists. */
export interface Blobs {
  put(content: string): Promise<string>
  read(digest: string): AsyncIterable<Uint8Array>
}

export type EtcdSnapshot = { id: string; at: number; reason: string; kubernetesVersion: string; size: number }

/** Copies of a control plane's data and keys. The store keeps them, encrypted. */
export interface EtcdSnapshots {
  /** The newest first. */
  list(): Promise<EtcdSnapshot[]>
  add(
    about: Pick<EtcdSnapshot, 'reason' | 'kubernetesVersion'>,
    content: AsyncIterable<Uint8Array>,
  ): Promise<EtcdSnapshot>
  /** Throws at its end if it has been damaged. */
  read(id: string): AsyncIterable<Uint8Array>
  drop(id: string): Promise<void>
}

/** What operations and resource drivers are both given. */
export interface DeploymentContext {
  readonly signal: AbortSignal
  readonly lock: Lock
  readonly kept: KeptValues
  readonly blobs: Blobs
  readonly etcdSnapshots: EtcdSnapshots
}
