import type { BuiltInPlugin } from '../client/index.ts'
import type { Probes } from '../client/monitoring.ts'
import type { Engine } from '../engine/engine.ts'
import type { settings } from '../store/index.ts'
import type { Authenticator } from './access/authenticator.ts'
import type { KeySource } from './keys.ts'

export interface ManagerHome {
  /** The folder of the store's snapshots. */
  readonly snapshots: string
  /** Takes on the resources that only another home can reach. False unless that home is on this computer. */
  inherit(seat: settings.Seat): Promise<boolean>
}

/** What every route works with. */
export interface Manager {
  readonly engine: Engine
  readonly authenticator: Authenticator
  readonly keySource: KeySource
  readonly probes: Probes
  readonly home: ManagerHome
  readonly builtInPlugins: readonly BuiltInPlugin[]
  /** Slipway's release. */
  readonly version: string
  /** Aborts when the manager stops, which ends the replies that go on. */
  readonly closing: AbortSignal
}
