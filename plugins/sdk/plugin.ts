import type { DeploymentContext, Records } from './deployment.ts'
import type { ResourceDrivers } from './driver.ts'
import type { Host, Requirement } from './host.ts'
import type { Iaas, Needs } from './iaas.ts'
import type { JsonObject } from './json.ts'
import type { Operation } from './operation.ts'
import type { Pin, PlannedNode, Survey } from './pins.ts'
import type { Wagons } from './wagons.ts'

/** What a plugin's main module exports as `plugin`. Every part is optional. */
export interface Plugin {
  /** Opens a cloud from the settings in a blueprint's `cloud` property. It makes no call; bad settings are `invalid`. */
  openIaas?(settings: JsonObject, host: Host, records: Records): Iaas
  /** By task name: what follows the plugin's name in a blueprint's `implementation`. */
  operations?: Record<string, Operation>
  /** Only the wagon plugin has this. */
  wagons?: Wagons
  /** Only the core plugin has these. */
  drivers?: ResourceDrivers
  /** Gives this release's provider its permissions, in a cluster that an earlier release may have built. Core only. */
  admitProvider?(context: DeploymentContext): Promise<void>
  /** Asks the cluster which disks and snapshots it wants kept (true) or not, by their handles. Core only. */
  askRetention?(context: DeploymentContext, isAttached: boolean): Promise<Map<string, boolean>>
  /** Ends the pods of these nodes in good order, in a cluster that is to outlive them. Core only. */
  vacate?(nodes: string[], context: DeploymentContext): Promise<void>
  /** What a plan will ask of its clouds, by the id of each network's node. Core only. */
  needsOf?(nodes: PlannedNode[]): Map<string, Omit<Needs, 'isUnderWay'>>
  /** The entries of the lock that a node is built from. The plugin that creates the node is asked. */
  pinsOf?: (node: PlannedNode, survey: Survey) => Promise<Pin[]>
  /** Learns how to log in to a node that another manager made. Core only. */
  meetNode?(machine: { key: string; name: string }, context: DeploymentContext): Promise<void>
  /** In the order in which to fix them. */
  requirements?(host: Host): Requirement[]
}
