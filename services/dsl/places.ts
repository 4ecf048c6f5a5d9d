import type { Location, Source } from './model.ts'
import type { Kind } from './scalars.ts'

/** A list or mapping that was read from YAML, one of its members, or that member's key. */
export type Site = readonly [collection: object, member?: string | number, part?: 'key']

export interface Place {
  source: Source
  start: number
  /** Three entries a member: its key or index, the key's offset and the value's. Flat, because few are ever read. */
  members: (string | number)[]
  /** The keys that YAML read as something other than a string, such as `on` or `80`. */
  scalarKeys?: Map<string, Kind>
}

/** Remembers where collections were written. Lines and columns are worked out only for a message. */
export class Places {
  readonly #places = new Map<object, Place>()
  readonly #lineStarts = new Map<Source, number[]>()

  get(collection: object): Place | undefined {
    return this.#places.get(collection)
  }

  set(collection: object, place: Place): void {
    this.#places.set(collection, place)
  }

  /** Gives a changed copy the place of its original. */
  inherit<Copy extends object>(copy: Copy, original: object): Copy {
    const place = this.#places.get(original)
    if (place) this.#places.set(copy, place)
    return copy
  }

  locate([collection, member, part]: Site): Location | undefined {
    const place = this.#places.get(collection)
    if (!place) return undefined
    const at = place.members.findLastIndex((entry, index) => index % 3 === 0 && entry === member)
    return this.at(place.source, at < 0 ? place.start : Number(place.members[at + (part === 'key' ? 1 : 2)]))
  }

  at(source: Source, offset: number): Location {
    let starts = this.#lineStarts.get(source)
    if (!starts) {
      starts = [0, ...Array.from(source.text.matchAll(/\r\n?|\n/g), (match) => match.index + match[0].length)]
      this.#lineStarts.set(source, starts)
    }
    const line = lastAtOrBefore(starts, offset)
    const start = starts[line] ?? 0
    const text = source.text.slice(start, starts[line + 1]).trimEnd()
    return { file: source.name, line: line + 1, column: offset - start + 1, text }
  }
}

function lastAtOrBefore(sorted: number[], limit: number): number {
  let [low, high] = [0, sorted.length - 1]
  while (low < high) {
    const middle = Math.ceil((low + high) / 2)
    if ((sorted[middle] ?? 0) <= limit) low = middle
    else high = middle - 1
  }
  return low
}
