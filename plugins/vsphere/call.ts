import type { DriverOf } from '../kit/drivers.ts'
import { rememberedOne } from '../kit/remembered.ts'
import { findPlace, type Place } from './place.ts'
import type { Settings } from './settings.ts'
import type { Client } from './soap/client.ts'
import { Session } from './soap/session.ts'

/** What one call of the plugin works with. */
export type Call = Client & {
  settings: Settings
  place(): Promise<Place>
  /** By id, the names of all disks seen so far. vCenter lists only ids, and tells one name a call. */
  diskNames: Map<string, string>
}

export function connect(settings: Settings): (signal: AbortSignal) => Call {
  const shared = { session: new Session(settings), pollMs: settings.poll_interval * 1000 }
  const placeOf = rememberedOne((signal) => findPlace({ ...shared, signal }, settings))
  const diskNames = new Map<string, string>()
  return (signal) => ({ ...shared, signal, settings, diskNames, place: () => placeOf(signal) })
}

export type Driver<Spec, State> = DriverOf<Call, Spec, State>
