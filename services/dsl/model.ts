import type { Json, JsonObject } from '../../plugins/sdk/index.ts'

// Everything here is plain JSON that is stored and read by later releases. A value may hold calls of intrinsic
// functions, and scalars that JSON lacks (see scalars.ts): `evaluate` resolves both, and `plain` only the latter.

export type Executor = 'central_deployment_agent' | 'host_agent' | 'auto'

/** A script is the task `script_runner.tasks.run` of `script`, with `script_path` or `script_source` in its inputs. */
export interface Operation {
  plugin: string
  task: string
  inputs: JsonObject
  executor: Executor
  maxRetries?: number
  /** Seconds. */
  retryInterval?: number
  /** Seconds. */
  timeout?: number
  timeoutRecoverable?: boolean
}

/** Mapped operations by full name, such as `cloudify.interfaces.lifecycle.create`. */
export type Operations = Record<string, Operation>

/** Copies within one container. A `max` of -1 is unbounded. Until inputs are applied, each may be a function call. */
export interface Scaling<Count = number> {
  default: Count
  min: Count
  max: Count
}

export interface Relationship {
  type: string
  /** From the root ancestor to the type itself. */
  typeHierarchy: string[]
  /** A node's id. */
  target: string
  properties: JsonObject
  sourceOperations: Operations
  targetOperations: Operations
}

export interface Node<Count = number> {
  id: string
  type: string
  /** From the root ancestor to the type itself. */
  typeHierarchy: string[]
  properties: JsonObject
  /** The Compute node that this one is, or is contained in. */
  hostId?: string
  scaling: Scaling<Count>
  operations: Operations
  relationships: Relationship[]
}

export type NodeCommons = Pick<Node, 'typeHierarchy' | 'properties' | 'operations'>
export type RelationshipCommons = Omit<Relationship, 'type' | 'target'>

export type StoredRelationship = Pick<Relationship, 'type' | 'target'> &
  Partial<Omit<RelationshipCommons, 'typeHierarchy'>>

export type StoredNode<Count = number> = Pick<Node<Count>, 'id' | 'type' | 'hostId'> &
  Partial<Pick<Node<Count>, 'properties' | 'operations' | 'scaling'>> & { relationships?: StoredRelationship[] }

/** Nodes as they are stored: what those of one type have in common is kept once. `nodesOf` gives them whole. */
export interface Topology<Count = number> {
  nodes: StoredNode<Count>[]
  nodeTypes: Record<string, NodeCommons>
  relationshipTypes: Record<string, RelationshipCommons>
}

export interface Constraint {
  operator: string
  argument: Json
  errorMessage?: string
}

/** Declares an input, a workflow's parameter or a type's property. */
export interface Parameter {
  type?: string
  itemType?: string
  default?: Json
  description?: string
  /** False only when declared so; having a default does not change it. */
  required: boolean
  constraints?: Constraint[]
  displayLabel?: string
  hidden?: boolean
  display?: JsonObject
}

export type Parameters = Record<string, Parameter>

export interface Workflow {
  /** `plugin` and `task`, joined by a dot. */
  mapping: string
  plugin: string
  task: string
  parameters: Parameters
  isCascading: boolean
  availability?: { available?: boolean; nodeInstancesActive?: string[]; nodeTypesRequired?: string[] }
}

export interface Output {
  value: Json
  description?: string
}

export interface Group {
  members: string[]
  /** Monitoring policies, as written and completed with their types' defaults. */
  policies: JsonObject
}

export interface ScalingGroup<Count = number> {
  /** Nodes and groups, sorted, without those that are contained in another member. */
  members: string[]
  scaling: Scaling<Count>
}

export interface PluginDeclaration {
  executor: Executor
  install: boolean
  source?: string
  packageName?: string
  packageVersion?: string
  /** The values that the plugin's import gave to its properties. */
  properties?: JsonObject
}

/** By node type, and then by property. */
export type Defaults = Record<string, JsonObject>

/** A blueprint with its imports merged and its types applied, before inputs are known. */
export interface Blueprint extends Topology<Json> {
  /** Such as `cloudify_dsl_1_3`. */
  dslVersion: string
  description?: string
  metadata: JsonObject
  inputs: Parameters
  dataTypes: Record<string, Parameters>
  workflows: Record<string, Workflow>
  outputs: Record<string, Output>
  capabilities: Record<string, Output>
  /** Those that its deployments get. */
  labels: Record<string, Json[]>
  blueprintLabels: Record<string, string[]>
  resourceTags: JsonObject
  deploymentSettings: JsonObject
  groups: Record<string, Group>
  scalingGroups: Record<string, ScalingGroup<Json>>
  plugins: Record<string, PluginDeclaration>
  /** The id of each blueprint imported with `blueprint:`, by namespace. */
  importedBlueprints: Record<string, string>
  /**
   * The defaults that came with the release that parsed it, which an earlier one did not note. `written` has, by node,
   * the properties that the blueprint itself gives that same value.
   */
  builtInDefaults?: { byType: Defaults; written: Record<string, string[]> }
}

export interface InstanceRelationship {
  type: string
  /** The target's node. */
  target: string
  /** The target's instance. */
  targetId: string
}

export interface Instance {
  /** Such as `web_ab12cd`. */
  id: string
  nodeId: string
  /** From 1, among the instances of its node. */
  index: number
  /** The Compute instance that this one is, or is contained in. */
  hostId?: string
  relationships: InstanceRelationship[]
  /** The instances of scaling groups that it is a member of, innermost first. */
  scalingGroups: { name: string; id: string }[]
}

/** A blueprint with inputs applied. Calls that need a running deployment stay as they are. */
export interface Plan extends Topology {
  inputs: JsonObject
  instances: Instance[]
  scalingGroups: Record<string, ScalingGroup>
  /** Copies within one container, for the nodes and groups that were scaled away from their default. */
  counts: Record<string, number>
  outputs: Record<string, Output>
  capabilities: Record<string, Output>
  labels: Record<string, Json[]>
  resourceTags: JsonObject
  deploymentSettings: JsonObject
  /** Every secret whose name is known without running anything, sorted. */
  secrets: string[]
}

export interface Resize {
  /** Copies within one container. */
  count: number
  /** Instances to remove first. For a group, its own instances or those of its members. */
  include?: string[]
  /** Instances to remove last. */
  exclude?: string[]
}

export interface RelationshipChange {
  instanceId: string
  relationship: InstanceRelationship
}

export interface Rescaled {
  /** The plan with its new `instances` and `counts`. */
  plan: Plan
  added: Instance[]
  removed: Instance[]
  /** Relationships that the instances which stay have gained. */
  linked: RelationshipChange[]
  /** Relationships that the instances which stay have lost. */
  unlinked: RelationshipChange[]
}

export interface RuntimeInstance extends Instance {
  runtimeProperties: JsonObject
}

type Awaitable<T> = T | Promise<T>

/** A running deployment, as the intrinsic functions see it. Undefined always means "there is no such thing". */
export interface RuntimeScope {
  /** Instance ids: SELF in a node's operation; SOURCE and TARGET in a relationship's; none in an output. */
  self?: string
  source?: string
  target?: string
  inputs: JsonObject
  sys: {
    tenant: { name: string }
    deployment: { id: string; name: string; blueprint: string; owner: string }
  }
  node(id: string): Node | undefined
  instance(id: string): Awaitable<RuntimeInstance | undefined>
  instancesOf(nodeId: string): Awaitable<RuntimeInstance[]>
  secret(name: string): Awaitable<Json | undefined>
  /** The evaluated capabilities of another deployment. */
  capabilities(deploymentId: string): Awaitable<JsonObject | undefined>
  /** The values of one of this deployment's labels, oldest first. */
  label(key: string): Awaitable<string[] | undefined>
  /** The ids of the deployments in a deployment group. Without it, no group exists. */
  deploymentGroup?(groupId: string): Awaitable<string[] | undefined>
  /** The deployments that use this one's capabilities. Without it, none does. */
  consumers?(): Awaitable<{ id: string; name: string }[]>
}

export interface Source {
  /** Identifies the file, and names it in messages: a path in the package, a URL or a built-in name. */
  name: string
  text: string
  /** Slipway's own definitions: they fit every DSL version, take no namespace, and yield to any other file's. */
  builtIn?: boolean
}

export interface Loader {
  /** Reads the main file (no `importer`) or an import, given without its namespace. A rejection says why not. */
  load(reference: string, importer?: Source): Promise<Source>
  /** Whether a script exists, relative to the main file's folder. */
  exists(path: string): boolean
}

export interface Location {
  file: string
  /** From 1. */
  line: number
  /** From 1. */
  column: number
  /** The source line. */
  text: string
}

export type ProblemCode =
  | 'syntax'
  | 'limit'
  | 'version'
  | 'import'
  | 'conflict'
  | 'cycle'
  | 'duplicate-key'
  | 'unknown-key'
  | 'missing-key'
  | 'wrong-type'
  | 'invalid-value'
  | 'unknown-type'
  | 'unknown-node'
  | 'unknown-property'
  | 'missing-property'
  | 'operation'
  | 'relationship'
  | 'function'
  | 'scaling'
  | 'missing-input'
  | 'unknown-input'
  | 'input-type'
  | 'constraint'

export interface Problem {
  code: ProblemCode
  message: string
  /** What to do about it. */
  hint?: string
  location?: Location
}
