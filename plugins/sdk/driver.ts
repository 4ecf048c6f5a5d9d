import type { DeploymentContext } from './deployment.ts'
import type { Host } from './host.ts'
import type { Iaas, ResourceKey } from './iaas.ts'
import type { Resource, ResourceKind, ResourceKinds } from './resources.ts'

type State<Kind extends ResourceKind> = ResourceKinds[Kind]['state']

export interface DriverContext<Kind extends ResourceKind = ResourceKind> extends DeploymentContext {
  readonly host: Host
  /** The resource's cloud, with today's credentials. */
  readonly iaas: Iaas
  readonly key: ResourceKey
  /** Another resource of the deployment, or its tombstone. */
  resource(key: string): Promise<Resource>
  /** All of the deployment's live ones. */
  resources(): Promise<Resource[]>
  /** The cloud of another resource of the deployment. */
  cloudOf(key: string): Promise<Iaas>
  /** Records the state before `ensure` ends, for those who need it early. */
  report(state: State<Kind>): Promise<void>
}

/** Carries out the ledger's rows of one kind. The duties are those of `Resources`. */
export interface ResourceDriver<Kind extends ResourceKind> {
  ensure(resource: Resource<Kind>, context: DriverContext<Kind>): Promise<State<Kind>>
  find(resource: Resource<Kind>, context: DriverContext<Kind>): Promise<State<Kind> | undefined>
  remove(resource: Resource<Kind>, context: DriverContext<Kind>): Promise<void>
  /** Does what time has made due, and returns when more will be. */
  maintain?(resource: Resource<Kind>, context: DriverContext<Kind>): Promise<number>
  /** How it has been changed in its cloud, as a clause. */
  drift?(resource: Resource<Kind>, context: DriverContext<Kind>): Promise<string | undefined>
}

export type ResourceDrivers = { [Kind in ResourceKind]: ResourceDriver<Kind> }
