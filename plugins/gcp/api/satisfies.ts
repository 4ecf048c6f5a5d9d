import { idIn } from './links.ts'

/** Whether what Google has says all that is wanted. It adds fields, drops empty ones, reorders lists and expands links. */
export function satisfies(present: unknown, wanted: unknown): boolean {
  if (Array.isArray(wanted)) {
    const items: unknown[] = Array.isArray(present) ? present : []
    return items.length === wanted.length && wanted.every((one) => items.some((item) => satisfies(item, one)))
  }
  if (typeof wanted === 'object' && wanted !== null) {
    return Object.entries(wanted).every(([field, value]) => satisfies(Object(present)[field], value))
  }
  if (typeof wanted === 'string' && typeof present === 'string') return idIn(present) === idIn(wanted)
  return wanted ? present === wanted : !present
}
