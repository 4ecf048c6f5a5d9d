import { isDeepStrictEqual } from 'node:util'
import type { Blueprint } from '../model.ts'
import type { Workshop } from './nodes.ts'

export function readBuiltInDefaults({ templates, types }: Workshop): NonNullable<Blueprint['builtInDefaults']> {
  const byType = []
  const written = []
  for (const [id, { value }] of templates) {
    const { type = '', properties = {} } = value
    const defaults = types.nodes.get(type)?.builtInDefaults ?? {}
    const same = Object.keys(properties).filter(
      (name) => Object.hasOwn(defaults, name) && isDeepStrictEqual(properties[name], defaults[name]),
    )
    if (Object.keys(defaults).length > 0) byType.push([type, defaults])
    if (same.length > 0) written.push([id, same])
  }
  return { byType: Object.fromEntries(byType), written: Object.fromEntries(written) }
}
