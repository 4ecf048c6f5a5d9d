/** `before` is undefined for a new item, and `after` for one that is gone. `item` is whichever is newer. */
export type Listener<T> = (item: T, change: { before: T | undefined; after: T | undefined }) => void

export type Lookup<T> = (value: string) => T[]

/** An in-memory copy of a collection that lives elsewhere. */
export class Store<T> {
  readonly #items = new Map<string, T>()
  readonly #indexers: Listener<T>[] = []
  readonly #listeners: Listener<T>[] = []
  readonly #keyOf: (item: T) => string

  constructor(keyOf: (item: T) => string) {
    this.#keyOf = keyOf
  }

  get(key: string): T | undefined {
    return this.#items.get(key)
  }

  all(): T[] {
    return [...this.#items.values()]
  }

  /** Tells the listener of every item that is here already, and then of every change. */
  subscribe(listener: Listener<T>): void {
    this.#listeners.push(listener)
    this.#replay(listener)
  }

  /** Keeps the items grouped by a value. Those without one are left out. It must depend on the item alone. */
  index(valueOf: (item: T) => string | undefined): Lookup<T> {
    const groups = new Map<string, Set<T>>()
    const indexer: Listener<T> = (_, { before, after }) => {
      const from = before && valueOf(before)
      if (before && from !== undefined) {
        groups.get(from)?.delete(before)
        if (groups.get(from)?.size === 0) groups.delete(from)
      }
      const to = after && valueOf(after)
      if (after && to !== undefined) groups.set(to, (groups.get(to) ?? new Set<T>()).add(after))
    }
    this.#indexers.push(indexer)
    this.#replay(indexer)
    return (value) => [...(groups.get(value) ?? [])]
  }

  /** Keeps the items that pass a test at hand. */
  subset(passes: (item: T) => boolean): () => T[] {
    const lookup = this.index((item) => (passes(item) ? 'in' : undefined))
    return () => lookup('in')
  }

  put(item: T): void {
    const key = this.#keyOf(item)
    const before = this.#items.get(key)
    this.#items.set(key, item)
    this.#announce(item, { before, after: item })
  }

  delete(key: string): void {
    const before = this.#items.get(key)
    if (before === undefined) return
    this.#items.delete(key)
    this.#announce(before, { before, after: undefined })
  }

  /** Makes the store hold just these items, and announces only those that `differ` from what it held. */
  replace(items: T[], differ: (held: T, item: T) => boolean): void {
    const kept = new Set(items.map(this.#keyOf))
    for (const key of this.#items.keys()) if (!kept.has(key)) this.delete(key)
    for (const item of items) {
      const held = this.#items.get(this.#keyOf(item))
      if (held === undefined || differ(held, item)) this.put(item)
    }
  }

  #replay(listener: Listener<T>): void {
    for (const item of this.#items.values()) listener(item, { before: undefined, after: item })
  }

  #announce(...change: Parameters<Listener<T>>): void {
    for (const indexer of this.#indexers) indexer(...change)
    for (const listener of this.#listeners) listener(...change)
  }
}
