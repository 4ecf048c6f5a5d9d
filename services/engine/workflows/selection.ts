import { relationshipOf } from '../../dsl/index.ts'
import type { Deployment } from '../deployment.ts'
import { Refusal } from '../refusal.ts'

/** Instance ids. */
export type Selection = ReadonlySet<string>

export type Filters = { node_ids: string[]; node_instance_ids: string[]; type_names: string[] }

const CONTAINED_IN = 'cloudify.relationships.contained_in'

export const everything = (deployment: Deployment): Selection => new Set(deployment.instances.map(({ id }) => id))

/** The instances that pass every filter. An empty filter passes all; a name that means nothing is refused. */
export function select(deployment: Deployment, filters: Filters): Selection {
  const unknown = [
    ...filters.node_ids.filter((id) => !deployment.findNode(id)),
    ...filters.node_instance_ids.filter((id) => !deployment.findInstance(id)),
  ]
  if (unknown.length > 0) {
    const message = `Deployment '${deployment.record.id}' has no node or node instance named ${unknown.join(', ')}.`
    throw new Refusal('illegal_execution_parameters_error', message)
  }
  const passes = (filter: string[]): ((...names: string[]) => boolean) => {
    const allowed = new Set(filter)
    return (...names) => allowed.size === 0 || names.some((name) => allowed.has(name))
  }
  const byNode = passes(filters.node_ids)
  const byId = passes(filters.node_instance_ids)
  const byType = passes(filters.type_names)
  const selected = deployment.instances.filter(
    (instance) => byNode(instance.nodeId) && byId(instance.id) && byType(...deployment.nodeOf(instance).typeHierarchy),
  )
  return new Set(selected.map(({ id }) => id))
}

/** The instances, with all that they contain at any depth. */
export function withContents(deployment: Deployment, ids: Iterable<string>): Selection {
  const contents = new Map(deployment.instances.map(({ id }) => [id, [] as string[]]))
  for (const instance of deployment.instances) {
    for (const link of instance.placement.relationships) {
      const isContainer = relationshipOf(deployment.nodeOf(instance), link)?.typeHierarchy.includes(CONTAINED_IN)
      if (isContainer) contents.get(link.targetId)?.push(instance.id)
    }
  }
  const all = new Set(ids)
  // A set's iterator also visits what is added on the way.
  for (const id of all) for (const contained of contents.get(id) ?? []) all.add(contained)
  return all
}
