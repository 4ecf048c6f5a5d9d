import type { Json } from '../../plugins/sdk/index.ts'
import { BlueprintError, presentable } from './problems.ts'

export const LIMITS = {
  /** Characters of YAML in one file. */
  fileSize: 16 * 2 ** 20,
  /** Lines, list items and brackets in one file. Each costs a few hundred bytes while the file is read. */
  fileItems: 1_000_000,
  /** Characters in the name of a node, a type or any other definition, with its namespaces. */
  nameLength: 256,
  /** Characters of a value with its aliases, defaults and functions expanded. */
  expandedSize: 64 * 2 ** 20,
  /** Levels of lists and mappings, of derived types, and of imports. */
  depth: 100,
  /** Values and calls that wait for each other while one is evaluated. */
  evaluationDepth: 500,
  imports: 1000,
  /** Properties, operations and calls resolved for one blueprint or plan. */
  steps: 5_000_000,
  instances: 200_000,
  relationshipInstances: 2_000_000,
  /** For all the matches of one blueprint or plan together. */
  patternMilliseconds: 500,
} as const

/** What a value counts for besides its text. */
const VALUE_SIZE = 16
/** Up to this size, measuring a value again is cheaper than remembering it. */
const SMALL_SIZE = 512

export const EXPANDED_SIZE = `${LIMITS.expandedSize / 2 ** 20} MB`

export function overLimit(message: string): BlueprintError {
  return new BlueprintError([{ code: 'limit', message: presentable(message) }])
}

interface Extent {
  size: number
  depth: number
}

/** Bounds the work on one blueprint or plan. Shared values are measured once, so a bomb costs only its own text. */
export class Budget {
  /** What is left of the time for matching patterns. */
  patternMilliseconds: number = LIMITS.patternMilliseconds
  readonly #extents = new Map<object, Extent>()
  #steps = 0

  spend(steps: number, on: string): void {
    this.#steps += steps
    if (this.#steps > LIMITS.steps) {
      throw overLimit(`${on} take the blueprint past the limit of ${LIMITS.steps} resolved values`)
    }
  }

  /** Pays for going through a whole value. */
  spendOn(value: Json, on: string): void {
    this.spend(this.measure(value).size / VALUE_SIZE, on)
  }

  check(value: Json, what: string): void {
    if (this.measure(value).depth > LIMITS.depth) {
      throw overLimit(`${what} is nested deeper than the limit of ${LIMITS.depth} levels`)
    }
    this.checkSize(value, what)
  }

  checkSize(value: unknown, what: string): void {
    if (this.measure(value).size > LIMITS.expandedSize) {
      throw overLimit(`${what} expands past the limit of ${EXPANDED_SIZE}`)
    }
  }

  measure(value: unknown, level = 0): Extent {
    if (typeof value !== 'object' || value === null)
      return { size: VALUE_SIZE + (typeof value === 'string' ? value.length : 0), depth: 0 }
    if (level > LIMITS.evaluationDepth) return { size: Infinity, depth: Infinity }
    const known = this.#extents.get(value)
    if (known) return known
    const extent = { size: VALUE_SIZE, depth: 1 }
    if (Array.isArray(value)) for (const item of value) this.#add(item, extent, level)
    else {
      for (const key in value) {
        extent.size += key.length
        this.#add(value[key as keyof object], extent, level)
      }
    }
    if (extent.size > SMALL_SIZE) this.#extents.set(value, extent)
    return extent
  }

  #add(member: unknown, to: Extent, level: number): void {
    const { size, depth } = this.measure(member, level + 1)
    to.size += size
    to.depth = Math.max(to.depth, depth + 1)
  }
}
