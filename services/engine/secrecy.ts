import type { Json, JsonObject } from '../../plugins/sdk/index.ts'
import { HIDDEN, KnownSecrets } from '../dsl/index.ts'
import type { Vault } from '../store/index.ts'

type Sealed = { $sealed: string }

export const isSealed = (value: Json | undefined): value is Sealed =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && typeof value.$sealed === 'string'

/** Known secrets, which can also be sealed for the store and opened from it. */
export class Secrecy extends KnownSecrets {
  /** The value as it may be stored: sealed whole if any part of it is a secret. */
  protect(value: Json, vault: Vault): Json {
    return this.holdsSecret(value) || isSealed(value) ? { $sealed: vault.seal(value) } : value
  }

  open(stored: Json, vault: Vault): Json {
    if (!isSealed(stored)) return stored
    const value = vault.open(stored.$sealed)
    this.learn(value)
    return value
  }

  openAll(properties: JsonObject, vault: Vault): JsonObject {
    return Object.fromEntries(Object.entries(properties).map(([name, value]) => [name, this.open(value, vault)]))
  }
}

/** Stored properties as anyone may see them. */
export function hideSealed(properties: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(properties).map(([name, value]) => [name, isSealed(value) ? HIDDEN : value]))
}
