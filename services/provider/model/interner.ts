import { hash } from 'node:crypto'
import { remember } from '../runtime/collections.ts'

const MOST_KEPT = 5000

export function digestOf(text: string): string {
  return hash('sha256', text, 'base64url').slice(0, 16)
}

/**
 * Returns a function that gives equal values one `id`, and nearly always one object. A thousand replicas then take the
 * memory of one, and what is worked out for one holds for all.
 */
export function interner<T extends object>(): (value: T) => T & { id: string } {
  const known = new Map<string, T & { id: string }>()
  return (value) => {
    if (known.size >= MOST_KEPT) known.clear()
    // The value may be a changed copy of one that has an id.
    const text = JSON.stringify('id' in value ? { ...value, id: undefined } : value)
    return remember(known, text, () => ({ ...value, id: digestOf(text) }))
  }
}
