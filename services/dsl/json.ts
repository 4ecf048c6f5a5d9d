import type { Json, JsonObject } from '../../plugins/sdk/index.ts'

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** Looks up a name that a user chose, which may well be `constructor`. */
export function own<T>(record: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined
}

export function mapValues<From, To>(
  entries: Readonly<Record<string, From>> | ReadonlyMap<string, From>,
  change: (value: From, key: string) => To,
): Record<string, To> {
  const pairs: [string, From][] = entries instanceof Map ? [...entries] : Object.entries(entries)
  return Object.fromEntries(pairs.map(([key, value]) => [key, change(value, key)]))
}

/** Changes the values of a record. If none changes, the record itself is returned, and stays shared. */
export function mapShared<Value>(
  record: Record<string, Value>,
  change: (value: Value) => Value,
): Record<string, Value> {
  let result = record
  for (const key in record) {
    const value = change(record[key] as Value)
    if (value === record[key]) continue
    if (result === record) result = { ...record }
    result[key] = value
  }
  return result
}

/** The same for the members of a list or a mapping. */
export function mapMembers<T extends Json[] | JsonObject>(collection: T, change: (member: Json) => Json): T {
  if (!Array.isArray(collection)) return mapShared<Json>(collection, change) as T
  const items = collection.map((item) => change(item))
  return items.every((item, at) => item === collection[at]) ? collection : (items as T)
}

/** Leaves out the fields that are undefined, as JSON would. */
export function defined<T extends object>(fields: T): T {
  const result: Partial<T> = {}
  for (const key in fields) if (fields[key] !== undefined) result[key] = fields[key]
  return result as T
}

/** The list that a map holds under a key, made on first use. */
export function listAt<Key, Item>(lists: Map<Key, Item[]>, key: Key): Item[] {
  let list = lists.get(key)
  if (!list) lists.set(key, (list = []))
  return list
}
