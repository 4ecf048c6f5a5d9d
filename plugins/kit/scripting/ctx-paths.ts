import type { Json, JsonObject } from '../../sdk/index.ts'

// Paths such as `a.b[0].c`, into properties.

type Step = string | number

function stepsOf(path: string): Step[] {
  return path.split('.').flatMap((part) => {
    const [, name = part, indexes = ''] = /^([^[]+)((?:\[\d+\])+)$/.exec(part) ?? []
    return [name, ...(indexes.match(/\d+/g) ?? []).map(Number)]
  })
}

const holds = (holder: Json, step: Step): boolean =>
  typeof holder === 'object' && holder !== null && Array.isArray(holder) === (typeof step === 'number')

/** As an own property, even under the name `__proto__`. */
export function put(holder: object, key: Step, value: Json): Json {
  Object.defineProperty(holder, key, { value, enumerable: true, writable: true, configurable: true })
  return value
}

export function readPath(root: JsonObject, path: string): Json {
  if (Object.hasOwn(root, path)) return root[path] ?? null
  return stepsOf(path).reduce((holder: Json, step) => {
    if (!holds(holder, step) || !Object.hasOwn(Object(holder), step)) throw new Error(`There is no property ${path}.`)
    return Object(holder)[step]
  }, root)
}

/** Makes the mappings on the way that are missing. */
export function writePath(root: JsonObject, path: string, value: Json): void {
  const steps = stepsOf(path)
  steps.reduce((holder: Json, step, at) => {
    const isThere = holds(holder, step) && Object.hasOwn(Object(holder), step)
    if (!isThere && (typeof step === 'number' || !holds(holder, step)))
      throw new Error(`${path} leads through something that is no mapping, or past the end of a list.`)
    if (at === steps.length - 1) return put(Object(holder), step, value)
    return isThere ? Object(holder)[step] : put(Object(holder), step, {})
  }, root)
}
