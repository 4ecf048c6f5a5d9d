import type { DeploymentContext } from './deployment.ts'
import type { ResourceDrivers } from './driver.ts'
import type { Host, Requirement } from './host.ts'
import type { Iaas } from './iaas.ts'
import type { JsonObject } from './json.ts'
import type { Operation } from './operation.ts'

/** What a plugin's main module exports as `plugin`. Every part is optional. */
export interface Plugin {
  /** Opens a cloud from the settings in a blueprint's `cloud` property. It makes no call; bad settings are `invalid`. */
  openIaas?(settings: JsonObject, host: Host): Iaas
  /** By task name: what follows the plugin's name in a blueprint's `implementation`. */
  operations?: Record<string, Operation>
  /** Only the core plugin has these. */
  drivers?: ResourceDrivers
  /** Gives this release's provider its permissions, in a cluster that an earlier release may have built. Core only. */
  admitProvider?(context: DeploymentContext): Promise<void>
  /** In the order in which to fix them. */
  requirements?(host: Host): Requirement[]
}
