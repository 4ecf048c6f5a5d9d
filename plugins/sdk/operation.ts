import type { DeploymentContext } from './deployment.ts'
import type { Host } from './host.ts'
import type { Iaas } from './iaas.ts'
import type { Json, JsonObject } from './json.ts'
import type { Resource, ResourceKind, ResourceRequest } from './resources.ts'
import type { Tenancy } from './tenancy.ts'

export type LogLevel = 'debug' | 'info' | 'warning' | 'error'

/** The runtime property with the SSH host keys that an instance's operations have met. It goes when that is deleted. */
export const HOST_KEYS = 'ssh_host_keys'

export interface NodeInstance {
  readonly id: string
  readonly node: { id: string; type: string; typeHierarchy: string[]; count: number }
  /** From 1, among the instances of its node. */
  readonly index: number
  /** The Compute instance that this one is, or is contained in. */
  readonly hostId: string | undefined
  readonly scalingGroups: { name: string; id: string }[]
  /** The instances that it has relationships to. */
  readonly targets: { id: string; relationshipHierarchy: string[] }[]
  /** Saved after each attempt, a failed one too. */
  readonly runtimeProperties: JsonObject
  /** With functions evaluated. */
  properties(): Promise<JsonObject>
}

/** Each call stores its intent, then makes one attempt, and throws if that fails. The engine retries the operation. */
export interface OperationLedger {
  /** A request with no parent is on the cloud that the node's `cloud` property names. */
  ensure<Kind extends ResourceKind>(request: ResourceRequest<Kind>): Promise<Resource<Kind>>
  /** Records something that exists already, by the cloud's id. It is never changed or deleted. */
  adopt<Kind extends ResourceKind>(
    place: { kind: Kind; name: string; parent: string | null },
    cloudId: string,
  ): Promise<Resource<Kind>>
  /** Asks for a pool's machine as the provider would, whose it then is. It returns before the machine is made. */
  provide(request: ResourceRequest<'machine'>): Promise<Resource>
  /** Brings any wanted resource of the deployment to its spec again. One that is gone comes back `lost`. */
  converge(key: string): Promise<Resource>
  /** Looks it up in its cloud. It comes back `lost` only when it is surely gone. */
  check(key: string): Promise<Resource>
  remove(key: string): Promise<void>
  list(filter: { owner?: string; parent?: string; kind?: ResourceKind }): Promise<Resource[]>
  /** The cloud of a resource, for its catalog. */
  cloudOf(key: string): Promise<Iaas>
}

/** Why and as what an operation runs. */
export interface Occasion {
  readonly tenant: string
  readonly blueprintId: string
  readonly deployment: { uid: string; name: string; creator: string }
  readonly execution: { id: string; workflow: string; parameters: JsonObject; user: string }
  readonly operation: {
    /** Such as `cloudify.interfaces.lifecycle.create`. */
    name: string
    task: string
    /** From 0. */
    retryNumber: number
    /** -1 for no limit. */
    maxRetries: number
    hasTimeout: boolean
    /** It is meant for its instance's host, and not for the worker. */
    isOnHost: boolean
  }
  /** As the blueprint declares it. */
  readonly plugin: { name: string; packageName: string | null; packageVersion: string | null }
  /** With functions evaluated. */
  settings(): Promise<{ resourceTags: JsonObject; pluginProperties: JsonObject }>
}

export interface OperationContext extends DeploymentContext {
  readonly host: Host
  readonly deploymentId: string
  /** In a relationship's operation, the end that it is declared on. */
  readonly instance: NodeInstance
  readonly relationship?: { source: NodeInstance; target: NodeInstance }
  readonly occasion: Occasion
  readonly ledger: OperationLedger
  readonly tenancy: Tenancy
  /** Any instance of the deployment. Its runtime properties are saved as the operation's own are. */
  instanceOf(id: string): NodeInstance
  /** Has the runtime properties on disk now, without waiting for the attempt's end. */
  save(): Promise<void>
  /** Takes what other operations have saved of an instance's runtime properties, in place of what is not saved. */
  refresh(id: string): void
  /** Makes a value a secret: it is hidden in events, and sealed in runtime properties. */
  conceal(value: Json): void
  holdsSecret(value: Json): boolean
  /** Adds a line to the execution's events, with the operation's secrets hidden. */
  readonly log: (level: LogLevel, message: string) => void
  /** Those that the deployment was given when it was created, or since. */
  labels(): Promise<{ key: string; value: string }[]>
  /** The path on this computer of a file in the blueprint's package. */
  packageFile(path: string): Promise<string>
  /** From a host that the manager may fetch from. */
  fetchText(url: string): Promise<string>
}

export interface Operation {
  /** A `PluginError` that is not `transient` fails it at once. Any other error is retried. */
  run(inputs: JsonObject, context: OperationContext): Promise<Json | undefined>
  /** Whether it may start again after a crash cut it short. Left out, it may. */
  mayRepeat?(inputs: JsonObject): boolean
}
