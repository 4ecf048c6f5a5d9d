import type { Host, Requirement } from './host.ts'
import type { Iaas } from './iaas.ts'
import type { JsonObject } from './json.ts'

/** What a plugin's main module exports as `plugin`. Every part is optional. */
export interface Plugin {
  /** Opens a cloud from the settings in a blueprint's `cloud` property. It makes no call; bad settings are `invalid`. */
  openIaas?(settings: JsonObject, host: Host): Iaas
  /** In the order in which to fix them. */
  requirements?(host: Host): Requirement[]
}
