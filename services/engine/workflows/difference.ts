import { isDeepStrictEqual } from 'node:util'
import type { Json, JsonObject } from '../../../plugins/sdk/index.ts'
import { countOf, type Node, nodesOf, type Plan, type Rescaled, rescale } from '../../dsl/index.ts'
import { type Deployment, exists, type LiveInstance } from '../deployment.ts'
import type { Random } from '../random.ts'
import { LIFECYCLE } from './graph.ts'
import { withContents } from './selection.ts'

/** Values are as the blueprint gives them, so a secret shows only as its name. */
type PropertyChange = { property: string; before?: Json; after?: Json; forcesReplacement: boolean }

export type Change = {
  action: 'create' | 'update' | 'replace' | 'delete'
  node: string
  type: string
  instance: string
  properties: PropertyChange[]
  /** Why, where the properties do not say. */
  reason?: string
}

export type Difference = Pick<Rescaled, 'plan' | 'linked' | 'unlinked'> & { changes: Change[] }

/** Says of a property that a workflow sees to its change itself. */
export type InPlace = (node: Node, property: string) => boolean

export const canUpdate = (node: Node): boolean =>
  ['update', 'update_config', 'update_apply'].some((name) => `${LIFECYCLE}.${name}` in node.operations)

/** An `update` operation with an `in_place` input can change only the properties that it lists. */
function changesInPlace(node: Node, property: string): boolean {
  if (property === 'protect') return true
  // A change of this is either nothing new to the cluster, or is refused with advice of its own.
  if (property === 'kubernetes_version' && node.typeHierarchy.includes('slipway.nodes.KubernetesCluster')) return true
  const listed = node.operations[`${LIFECYCLE}.update`]?.inputs.in_place
  return Array.isArray(listed) ? listed.includes(property) : canUpdate(node)
}

function compare(before: JsonObject, after: JsonObject, inPlace: (property: string) => boolean): PropertyChange[] {
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((property) => {
    const [was, is] = [before[property], after[property]]
    if (isDeepStrictEqual(was ?? null, is ?? null)) return []
    const values = { ...(was !== undefined && { before: was }), ...(is !== undefined && { after: is }) }
    return [{ property, ...values, forcesReplacement: !inPlace(property) }]
  })
}

/** Only the operations that build an instance: a new `stop` or `delete` simply counts from now on. */
function buildOperations(node: Node): JsonObject {
  const entries = ['precreate', 'create', 'configure', 'start', 'poststart'].flatMap((name) => {
    const operation = node.operations[`${LIFECYCLE}.${name}`]
    return operation
      ? [[`operation ${name}`, { implementation: `${operation.plugin}.${operation.task}`, inputs: operation.inputs }]]
      : []
  })
  return Object.fromEntries(entries)
}

function compareNodes(before: Node, after: Node, also: InPlace): PropertyChange[] {
  return [
    ...compare({ type: before.type }, { type: after.type }, () => false),
    ...compare(
      before.properties,
      after.properties,
      (property) => changesInPlace(after, property) || also(after, property),
    ),
    ...compare(buildOperations(before), buildOperations(after), () => canUpdate(after)),
  ]
}

export function creation(node: Node, instance: string): Change {
  return {
    action: 'create',
    node: node.id,
    type: node.type,
    instance,
    properties: compare({}, node.properties, () => true),
  }
}

/** What the scale workflow set stands, unless the blueprint's own count has changed. */
function keptCounts(before: Plan, after: Plan): Record<string, number> {
  const unscaled = { ...before, counts: {} }
  const kept = Object.entries(before.counts).filter(([name]) => countOf(unscaled, name) === countOf(after, name))
  return Object.fromEntries(kept)
}

/** Fits a deployment's instances to a fresh plan, and says what that does to each. Those that stay keep their ids. */
export function difference(
  deployment: Deployment,
  fresh: Plan,
  random: Random,
  also: InPlace = () => false,
): Difference {
  const current = deployment.toPlan()
  const { plan, added, removed, linked, unlinked } = rescale(
    fresh,
    current.instances,
    keptCounts(current, fresh),
    random,
  )
  const nodes = new Map(nodesOf(plan).map((node) => [node.id, node]))
  const changes = new Map<string, Change>()

  for (const { id } of removed) {
    const { id: node, type } = deployment.nodeOf(deployment.instance(id))
    changes.set(id, { action: 'delete', node, type, instance: id, properties: [] })
  }
  for (const { id, nodeId } of added) {
    const node = nodes.get(nodeId)
    if (node) changes.set(id, creation(node, id))
  }
  for (const [id, node] of nodes) {
    const before = deployment.findNode(id)
    const properties = before ? compareNodes(before, node, also) : []
    for (const instance of deployment.instancesOf(id).filter((staying) => !changes.has(staying.id))) {
      const change = changeOf(instance, node, properties)
      if (change) changes.set(instance.id, change)
    }
  }
  replaceContents(deployment, changes)
  return { plan, linked, unlinked, changes: [...changes.values()] }
}

function changeOf(instance: LiveInstance, node: Node, properties: PropertyChange[]): Change | undefined {
  const change = { node: node.id, type: node.type, instance: instance.id, properties }
  if (!exists(instance.state)) return creation(node, instance.id)
  if (properties.some((property) => property.forcesReplacement)) return { action: 'replace', ...change }
  if (instance.state !== 'started') return { action: 'create', ...change, reason: `it is ${instance.state}` }
  if (properties.length > 0) return { action: 'update', ...change }
  if (instance.systemProperties.outdated)
    return { action: 'update', ...change, reason: 'its last update did not finish' }
  return undefined
}

function replaceContents(deployment: Deployment, changes: Map<string, Change>): void {
  const going = [...changes.values()].filter(({ action }) => action === 'replace' || action === 'delete')
  for (const id of withContents(
    deployment,
    going.map((change) => change.instance),
  )) {
    const instance = deployment.instance(id)
    const own = changes.get(id)
    if (own?.action === 'replace' || own?.action === 'delete') continue
    if (!exists(instance.state)) continue
    const { id: node, type } = deployment.nodeOf(instance)
    const properties = own?.properties ?? []
    changes.set(id, { action: 'replace', node, type, instance: id, properties, reason: 'what contains it is replaced' })
  }
}
