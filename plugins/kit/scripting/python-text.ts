import type { Json } from '../../sdk/index.ts'

// Values as Cloudify's Python writes them, which is what its users' scripts parse.

function spaced(value: Json, scalar: (value: Json) => string): string {
  if (Array.isArray(value)) return `[${value.map((item) => spaced(item, scalar)).join(', ')}]`
  if (typeof value !== 'object' || value === null) return scalar(value)
  const pairs = Object.entries(value).map(([key, item]) => `${scalar(key)}: ${spaced(item, scalar)}`)
  return `{${pairs.join(', ')}}`
}

/** `json.dumps` */
export const dumps = (value: Json): string => spaced(value, (scalar) => JSON.stringify(scalar))

function repr(value: Json): string {
  if (value === null) return 'None'
  if (typeof value === 'boolean') return value ? 'True' : 'False'
  if (typeof value !== 'string') return JSON.stringify(value)
  if (value.includes("'") && !value.includes('"')) return JSON.stringify(value)
  return `'${JSON.stringify(value).slice(1, -1).replaceAll('\\"', '"').replaceAll("'", "\\'")}'`
}

/** `str` */
export const str = (value: Json): string => (typeof value === 'string' ? value : spaced(value, repr))

/** `bool` */
export const isTruthy = (value: Json): boolean =>
  typeof value === 'object' && value !== null ? Object.keys(value).length > 0 : Boolean(value)
