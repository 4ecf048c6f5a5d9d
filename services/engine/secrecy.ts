import type { Json, JsonObject } from '../../plugins/sdk/index.ts'
import type { Vault } from '../store/index.ts'

export const HIDDEN = '[hidden]'

/** Shorter values turn up in any text by chance, so they are matched only whole. */
const SHORTEST_FRAGMENT = 4

type Sealed = { $sealed: string }

export const isSealed = (value: Json | undefined): value is Sealed =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && typeof value.$sealed === 'string'

function* scalarsOf(value: Json): Iterable<string> {
  if (typeof value === 'string' || typeof value === 'number') yield String(value)
  else if (typeof value === 'object' && value) for (const item of Object.values(value)) yield* scalarsOf(item)
}

/** The secrets that one piece of work has seen. Whatever it says or stores goes through here. */
export class Secrecy {
  readonly #wholes = new Set<string>()
  readonly #fragments = new Set<string>()

  learn(value: Json): void {
    for (const text of scalarsOf(value)) {
      if (text === '') continue
      this.#wholes.add(text)
      if (text.length < SHORTEST_FRAGMENT) continue
      const base64 = (plain: string): string => Buffer.from(plain).toString('base64').replace(/=+$/, '')
      // Output is logged line by line, `echo` adds a newline before `base64` sees it, and inputs arrive as JSON.
      const disguises = [...text.split(/\r?\n/), base64(text), base64(`${text}\n`), JSON.stringify(text).slice(1, -1)]
      for (const form of [text, ...disguises]) if (form.length >= SHORTEST_FRAGMENT) this.#fragments.add(form)
    }
  }

  redact(text: string): string {
    const present = [...this.#fragments].filter((fragment) => text.includes(fragment))
    // The longest goes first, so that no part of it is left around a shorter one.
    present.sort((a, b) => b.length - a.length)
    return present.reduce((redacted, fragment) => redacted.replaceAll(fragment, HIDDEN), text)
  }

  /** The value as it may be stored: sealed whole if any part of it is a secret. */
  protect(value: Json, vault: Vault): Json {
    return this.#holdsSecret(value) || isSealed(value) ? { $sealed: vault.seal(value) } : value
  }

  /** The value as anyone may see it. */
  hide(value: Json): Json {
    return this.#holdsSecret(value) ? HIDDEN : value
  }

  open(stored: Json, vault: Vault): Json {
    if (!isSealed(stored)) return stored
    const value = vault.open(stored.$sealed)
    this.learn(value)
    return value
  }

  #holdsSecret(value: Json): boolean {
    if (this.#wholes.size === 0) return false
    if ([...scalarsOf(value)].some((text) => this.#wholes.has(text))) return true
    const text = JSON.stringify(value)
    return [...this.#fragments].some((fragment) => text.includes(fragment))
  }
}

/** Stored properties as anyone may see them. */
export function hideSealed(properties: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(properties).map(([name, value]) => [name, isSealed(value) ? HIDDEN : value]))
}
