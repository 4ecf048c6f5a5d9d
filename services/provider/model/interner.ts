import { hash } from 'node:crypto'

export function digestOf(text: string): string {
  return hash('sha256', text, 'base64url').slice(0, 16)
}

/**
 * Returns a function that gives equal values one `id` and one object. A thousand replicas then take the memory of one,
 * and what is worked out for one holds for all. A value is kept only for as long as something else holds it.
 */
export function interner<T extends object>(): (value: T) => T & { id: string } {
  const known = new Map<string, WeakRef<T & { id: string }>>()
  // The same value may have been made again since.
  const unused = new FinalizationRegistry<string>((text) => known.get(text)?.deref() ?? known.delete(text))
  return (value) => {
    // The value may be a changed copy of one that has an id.
    const text = JSON.stringify('id' in value ? { ...value, id: undefined } : value)
    const held = known.get(text)?.deref()
    if (held) return held
    const made = { ...value, id: digestOf(text) }
    known.set(text, new WeakRef(made))
    unused.register(made, text)
    return made
  }
}
