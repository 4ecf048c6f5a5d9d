import { defined, listAt, mapValues, own } from './json.ts'
import type {
  InstanceRelationship,
  Node,
  NodeCommons,
  Relationship,
  RelationshipCommons,
  Scaling,
  StoredNode,
  StoredRelationship,
  Topology,
} from './model.ts'

export const ONE_INSTANCE: Scaling = { default: 1, min: 0, max: -1 }

/** The nodes of a blueprint or a plan, whole and in the order written. They share their parts: change none. */
export function nodesOf<Count>({ nodes, nodeTypes, relationshipTypes }: Topology<Count>): Node<Count | number>[] {
  return nodes.map(({ id, type, hostId, properties, operations, relationships = [], scaling = ONE_INSTANCE }) => {
    const common = commonsOf(nodeTypes, type)
    const node: Node<Count | number> = {
      id,
      type,
      typeHierarchy: common.typeHierarchy,
      properties: overlay(common.properties, properties),
      scaling,
      operations: overlay(common.operations, operations),
      relationships: relationships.map((one) => wholeRelationship(one, commonsOf(relationshipTypes, one.type))),
    }
    if (hostId !== undefined) node.hostId = hostId
    return node
  })
}

/** The inverse of `nodesOf`. What is common is told by identity, which the parser and the planner preserve. */
export function topologyOf<Count>(nodes: Node<Count>[]): Topology<Count> {
  const nodeTypes = mapValues(
    byType(nodes),
    (ofType): NodeCommons => ({
      typeHierarchy: ofType[0]?.typeHierarchy ?? [],
      properties: commonPart(ofType.map((node) => node.properties)),
      operations: commonPart(ofType.map((node) => node.operations)),
    }),
  )
  const relationshipTypes = mapValues(
    byType(nodes.flatMap((node) => node.relationships)),
    (ofType): RelationshipCommons => ({
      typeHierarchy: ofType[0]?.typeHierarchy ?? [],
      properties: commonPart(ofType.map((relationship) => relationship.properties)),
      sourceOperations: commonPart(ofType.map((relationship) => relationship.sourceOperations)),
      targetOperations: commonPart(ofType.map((relationship) => relationship.targetOperations)),
    }),
  )
  const store = (node: Node<Count>): StoredNode<Count> => {
    const { id, type, hostId, scaling, properties, operations, relationships } = node
    return defined({
      id,
      type,
      hostId,
      scaling: scaling.default === 1 && scaling.min === 0 && scaling.max === -1 ? undefined : scaling,
      properties: difference(properties, commonsOf(nodeTypes, type).properties),
      operations: difference(operations, commonsOf(nodeTypes, type).operations),
      relationships:
        relationships.length > 0
          ? relationships.map((whole) => storedRelationship(whole, commonsOf(relationshipTypes, whole.type)))
          : undefined,
    })
  }
  return { nodes: nodes.map(store), nodeTypes, relationshipTypes }
}

/** The declaration behind an instance's relationship. */
export function relationshipOf(node: Node, { type, target }: InstanceRelationship): Relationship | undefined {
  return node.relationships.findLast((declared) => declared.type === type && declared.target === target)
}

export function isContainment({ typeHierarchy }: Pick<Relationship, 'typeHierarchy'>): boolean {
  return typeHierarchy.includes('cloudify.relationships.contained_in')
}

/** The container of each node that has one. */
export function containersOf(nodes: Iterable<Node<unknown>>): Map<string, string> {
  const containers = new Map<string, string>()
  for (const { id, relationships } of nodes) {
    const containment = relationships.find(isContainment)
    if (containment) containers.set(id, containment.target)
  }
  return containers
}

/** Two instances have one relationship at most: the containment if there is one, or else the last declared. */
export function effectiveRelationships(declared: Relationship[]): Relationship[] {
  if (declared.length < 2 || new Set(declared.map(({ target }) => target)).size === declared.length) return declared
  const byTarget = new Map([...declared, ...declared.filter(isContainment)].map((one) => [one.target, one]))
  return declared.filter((relationship) => byTarget.get(relationship.target) === relationship)
}

function wholeRelationship(stored: StoredRelationship, common: RelationshipCommons): Relationship {
  return {
    type: stored.type,
    typeHierarchy: common.typeHierarchy,
    target: stored.target,
    properties: overlay(common.properties, stored.properties),
    sourceOperations: overlay(common.sourceOperations, stored.sourceOperations),
    targetOperations: overlay(common.targetOperations, stored.targetOperations),
  }
}

function storedRelationship(whole: Relationship, common: RelationshipCommons): StoredRelationship {
  return defined({
    type: whole.type,
    target: whole.target,
    properties: difference(whole.properties, common.properties),
    sourceOperations: difference(whole.sourceOperations, common.sourceOperations),
    targetOperations: difference(whole.targetOperations, common.targetOperations),
  })
}

function commonsOf<Commons>(types: Record<string, Commons>, type: string): Commons {
  const commons = own(types, type)
  if (!commons) throw new Error(`The stored topology lacks the type ${type}`)
  return commons
}

function byType<Typed extends { type: string }>(all: Typed[]): Map<string, Typed[]> {
  const groups = new Map<string, Typed[]>()
  for (const one of all) listAt(groups, one.type).push(one)
  return groups
}

/** For each key that all the records have, the value that most of them have (by Boyer and Moore's vote). */
function commonPart<Value>(records: Record<string, Value>[]): Record<string, Value> {
  const common: Record<string, Value> = {}
  for (const [key, first] of Object.entries(records[0] ?? {})) {
    if (!records.every((record) => Object.hasOwn(record, key))) continue
    let [leader, lead] = [first, 0]
    for (const record of records) {
      if (lead === 0) leader = record[key] as Value
      lead += record[key] === leader ? 1 : -1
    }
    common[key] = leader
  }
  return common
}

function difference<Value>(
  whole: Record<string, Value>,
  common: Record<string, Value>,
): Record<string, Value> | undefined {
  if (whole === common) return undefined
  let particular: Record<string, Value> | undefined
  for (const key in whole) if (whole[key] !== common[key]) (particular ??= {})[key] = whole[key] as Value
  return particular
}

function overlay<Value>(common: Record<string, Value>, particular?: Record<string, Value>): Record<string, Value> {
  return particular ? { ...common, ...particular } : common
}
