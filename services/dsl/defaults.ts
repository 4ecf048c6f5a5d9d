import { isDeepStrictEqual } from 'node:util'
import type { Json, JsonObject } from '../../plugins/sdk/index.ts'
import { own } from './json.ts'
import type { Blueprint, Defaults, Node } from './model.ts'
import { nodesOf, topologyOf } from './topology.ts'

/** A deployment as it stands, before a blueprint that a later release has parsed. */
type Precedent = { defaults: Defaults; nodeOf(id: string): Node | undefined }

/**
 * The blueprint, with the defaults that a deployment began with in place of this release's. A node that has done without
 * a property so far goes on without it. Also returns the defaults that are then in force.
 */
export function withDefaultsOf(
  precedent: Precedent,
  blueprint: Blueprint,
): { blueprint: Blueprint; defaults: Defaults } {
  const { byType = {}, written = {} } = blueprint.builtInDefaults ?? {}
  const defaults = { ...precedent.defaults }
  for (const [type, present] of Object.entries(byType)) defaults[type] = { ...present, ...own(defaults, type) }

  let isChanged = false
  const nodes = nodesOf(blueprint).map((node): Node<Json> => {
    const before = precedent.nodeOf(node.id)
    const properties: JsonObject = { ...node.properties }
    for (const [name, present] of Object.entries(own(byType, node.type) ?? {})) {
      if (own(written, node.id)?.includes(name) || !isDeepStrictEqual(properties[name], present)) continue
      if (before?.type === node.type && !Object.hasOwn(before.properties, name)) delete properties[name]
      else properties[name] = defaults[node.type]?.[name] ?? null
    }
    if (isDeepStrictEqual(properties, node.properties)) return node
    isChanged = true
    return { ...node, properties }
  })
  return { blueprint: isChanged ? { ...blueprint, ...topologyOf(nodes) } : blueprint, defaults }
}
