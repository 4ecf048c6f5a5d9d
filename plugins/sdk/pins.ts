import type { Blobs, Lock } from './deployment.ts'
import type { Iaas } from './iaas.ts'
import type { Json, JsonObject } from './json.ts'
import type { Resource } from './resources.ts'

/** An entry of the lock that a node is built from. */
export type Pin = {
  name: string
  /** What it would be if it were locked today. Undefined leaves it as it is. */
  resolve(locked: Json | undefined): Promise<Json | undefined>
  /** What moves it: any refresh, only a cluster's upgrade, or only a person who names the value. */
  movedBy: 'refresh' | 'upgrade' | 'choice'
  /** The node's `update` brings it to a new value. Otherwise that counts for what is made afterwards. */
  isInPlace: boolean
  /** The node can do without it, and then floats. */
  isOptional?: boolean
}

/** A node of a plan. Its properties may still hold functions, such as `get_secret`. */
export type PlannedNode = {
  id: string
  typeHierarchy: string[]
  properties: JsonObject
  targets: string[]
  count: number
}

/** A plan, and what stands of it. Nothing that is done with this changes the deployment. */
export interface Survey {
  readonly nodes: PlannedNode[]
  readonly lock: Pick<Lock, 'get'>
  readonly blobs: Pick<Blobs, 'put'>
  readonly signal: AbortSignal
  readonly resources: Resource[]
  instancesOf(node: string): { id: string; runtimeProperties: JsonObject }[]
  cloudOf(key: string): Promise<Iaas>
  /** Undefined until the deployment has a cluster. */
  kubeconfig(): Promise<string | undefined>
}
