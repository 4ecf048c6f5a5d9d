import type { Relationship } from '../model.ts'
import type { Site } from '../places.ts'
import { suggest } from '../suggest.ts'
import type { WrittenRelationship } from '../syntax/grammar.ts'
import { effectiveRelationships, isContainment } from '../topology.ts'
import { suggestType } from './hierarchy.ts'
import type { Workshop } from './nodes.ts'

const BASE_TYPES = ['depends_on', 'connected_to', 'contained_in'].map((name) => `cloudify.relationships.${name}`)
const CONNECTION_TYPES = ['all_to_all', 'all_to_one']
const AFTER_OPERATION = 'cloudify.relationships.depends_on_lifecycle_operation'

export function readRelationships(source: string, written: WrittenRelationship[], shop: Workshop): Relationship[] {
  const { problems } = shop
  const relationships = written.map((one) => readRelationship(source, one, shop)).filter((one) => one !== undefined)
  const containers = relationships.filter(isContainment)
  if (containers[1]) {
    const message = `node '${source}' is contained in more than one node: ${containers.map(({ target }) => target).join(', ')}`
    problems.report('relationship', message, [containers[1]], 'make all but one depends_on')
  }
  const effective = new Set(effectiveRelationships(relationships))
  for (const one of relationships) {
    if (effective.has(one) || Object.keys({ ...one.sourceOperations, ...one.targetOperations }).length === 0) continue
    const message = `node '${source}' has another relationship to '${one.target}', so this one's operations never run`
    problems.warn('relationship', message, [one], 'move them to the other')
  }
  return relationships
}

function readRelationship(source: string, written: WrittenRelationship, shop: Workshop): Relationship | undefined {
  const { types, interfaces, schemas, problems } = shop
  const { type: typeName, target } = written
  const targetFits = target !== undefined && checkTarget(source, target, [written, 'target'], shop)
  if (typeName === undefined) return undefined
  const type = types.relationships.get(typeName)
  if (!type) {
    const hint = suggestType(typeName, types.relationships.keys())
    const message = `node '${source}' has a relationship of the unknown type '${typeName}'`
    problems.report('unknown-type', message, [written, 'type'], hint)
  }
  if (!type || type.incomplete || !targetFits) return undefined
  const user = { owner: `the relationship of '${source}' to '${target}'`, path: '', site: [written] as const }
  const relationship: Relationship = {
    type: typeName,
    typeHierarchy: type.hierarchy,
    target,
    properties: schemas.values.properties(written.properties ?? {}, type.properties, user),
    sourceOperations: interfaces.ofTemplate(written.source_interfaces, type.source, user),
    targetOperations: interfaces.ofTemplate(written.target_interfaces, type.target, user),
  }
  problems.places.inherit(relationship, written)
  checkKind(relationship, user.owner, shop)
  if (typeName === AFTER_OPERATION) checkAwaitedOperation(relationship, user.owner, shop)
  return relationship
}

function checkTarget(source: string, target: string, site: Site, { templates, problems }: Workshop): boolean {
  if (target === source) problems.report('relationship', `node '${source}' cannot be its own target`, site)
  else if (templates.has(target)) return true
  else {
    const hint = suggest(target, templates.keys())
    problems.report('unknown-node', `node '${source}' has the unknown target '${target}'`, site, hint)
  }
  return false
}

function checkKind(relationship: Relationship, owner: string, { problems }: Workshop): void {
  const { type, typeHierarchy, properties } = relationship
  const connection = properties.connection_type
  if (!typeHierarchy.some((ancestor) => BASE_TYPES.includes(ancestor))) {
    problems.report('relationship', `'${type}' must derive from ${BASE_TYPES[0]}`, [relationship, 'type'])
  } else if (!isContainment(relationship) && !CONNECTION_TYPES.some((known) => known === connection)) {
    const message = `the connection_type of ${owner} cannot be ${JSON.stringify(connection)}`
    const hint = suggest(typeof connection === 'string' ? connection : '', CONNECTION_TYPES)
    problems.report('relationship', message, [relationship, 'properties'], hint)
  }
}

function checkAwaitedOperation(relationship: Relationship, owner: string, { templates, problems }: Workshop): void {
  const { operation } = relationship.properties
  const lifecycle = templates.get(relationship.target)?.value.interfaces?.['cloudify.interfaces.lifecycle'] ?? {}
  if (typeof operation !== 'string' || Object.hasOwn(lifecycle, operation)) return
  const message = `${owner} waits for '${operation}', which the template '${relationship.target}' does not define`
  problems.report('relationship', message, [relationship, 'properties'], suggest(operation, Object.keys(lifecycle)))
}
