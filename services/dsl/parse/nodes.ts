import type { Json } from '../../../plugins/sdk/index.ts'
import { dependenciesFirst, showPath } from '../graph.ts'
import type { Node, Operations } from '../model.ts'
import type { Site } from '../places.ts'
import type { Problems } from '../problems.ts'
import type { WrittenNode } from '../syntax/grammar.ts'
import { isContainment } from '../topology.ts'
import { suggestType } from './hierarchy.ts'
import type { Interfaces } from './interfaces.ts'
import type { Section } from './merge.ts'
import { readRelationships } from './relationships.ts'
import { readNodeScaling } from './scaling.ts'
import type { Schemas } from './schemas.ts'
import type { Types } from './types.ts'

/** What it takes to turn templates into nodes. */
export interface Workshop {
  templates: Section<'node_templates'>
  types: Types
  schemas: Schemas
  interfaces: Interfaces
  problems: Problems
}

export type Nodes = ReadonlyMap<string, Node<Json>>

export function readNodes(shop: Workshop): Nodes {
  const nodes = new Map<string, Node<Json>>()
  for (const [id, { value, site }] of shop.templates) nodes.set(id, readNode(id, value, site, shop))
  const targetsOf = (id: string): string[] => nodes.get(id)?.relationships.map(({ target }) => target) ?? []
  const order = dependenciesFirst(nodes.keys(), targetsOf, (path) => {
    const [first = '', second] = path
    const edge = nodes.get(first)?.relationships.find(({ target }) => target === second)
    shop.problems.report('cycle', `these nodes depend on each other: ${showPath(path)}`, edge && [edge, 'target'])
  })
  for (const node of order.flatMap((id) => nodes.get(id) ?? [])) {
    const isHost = node.typeHierarchy.some((type) => type.includes('cloudify.nodes.Compute'))
    const container = node.relationships.find(isContainment)?.target
    const hostId = isHost ? node.id : container && nodes.get(container)?.hostId
    if (hostId) node.hostId = hostId
  }
  checkHostAgents(nodes, shop)
  return nodes
}

/** A node whose type is unusable has an empty hierarchy, so that nothing more is held against it. */
function readNode(id: string, written: WrittenNode, site: Site, shop: Workshop): Node<Json> {
  const { types, schemas, interfaces, problems } = shop
  const user = { owner: `node '${id}'`, path: '', site }
  const typeName = written.type ?? ''
  const declared = types.nodes.get(typeName)
  if (written.type === undefined) problems.report('missing-key', `${user.owner} has no 'type'`, site)
  else if (!declared) {
    const message = `${user.owner} has the unknown type '${typeName}'`
    problems.report('unknown-type', message, [written, 'type'], suggestType(typeName, types.nodes.keys()))
  }
  const type = declared?.incomplete ? undefined : declared
  const { properties = {}, relationships = [] } = written
  return {
    id,
    type: typeName,
    typeHierarchy: type?.hierarchy ?? [],
    properties: type ? schemas.values.properties(properties, type.properties, user) : properties,
    scaling: readNodeScaling(written, user.owner, problems),
    operations: interfaces.ofTemplate(written.interfaces, type?.operations ?? new Map(), user),
    relationships: readRelationships(id, relationships, shop),
  }
}

function checkHostAgents(nodes: Nodes, { templates, problems }: Workshop): void {
  const sound = (node: Node<Json>): boolean =>
    node.typeHierarchy.length > 0 &&
    node.relationships.length === (templates.get(node.id)?.value.relationships?.length ?? 0)
  // A faulty node may be the host that another seems to lack.
  if (![...nodes.values()].every(sound)) return
  const check = (id: string, operations: Operations): void => {
    const name = Object.keys(operations).find((one) => operations[one]?.executor === 'host_agent')
    if (name === undefined || nodes.get(id)?.hostId) return
    const message = `node '${id}' is in no host, but '${name}' of the plugin '${operations[name]?.plugin}' runs on a host_agent`
    const hint = "contain it in a Compute node, or set 'executor: central_deployment_agent'"
    problems.report('operation', message, templates.get(id)?.site, hint)
  }
  for (const { id, operations, relationships } of nodes.values()) {
    check(id, operations)
    for (const { target, sourceOperations, targetOperations } of relationships) {
      check(id, sourceOperations)
      check(target, targetOperations)
    }
  }
}
