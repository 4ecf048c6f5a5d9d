import { mapValues, own } from '../json.ts'
import type { Instance, Plan, RelationshipChange, Rescaled, Resize, Scaling } from '../model.ts'
import { Problems } from '../problems.ts'
import { suggest } from '../suggest.ts'
import { nodesOf, ONE_INSTANCE } from '../topology.ts'
import { expand } from './expand.ts'

/** How many copies of a node or scaling group one container holds now. Undefined if there is no such thing. */
export function countOf(plan: Plan, name: string): number | undefined {
  const scaling = scalingOf(plan, name)
  return scaling && (own(plan.counts, name) ?? scaling.default)
}

/**
 * Lays a plan out again around the instances that exist. To scale, name the new counts. To update, pass the new
 * plan with the old one's `counts`: an instance stays unless its node is gone, or has another container or group.
 */
export function rescale(
  plan: Plan,
  instances: Instance[],
  counts: Record<string, number | Resize>,
  random: () => number,
): Rescaled {
  const resize = (size: number | Resize): Resize => (typeof size === 'number' ? { count: size } : size)
  const asked = mapValues(counts, resize)
  checkSizes(plan, asked)
  const sizes = { ...mapValues(plan.counts, resize), ...asked }
  const after = expand({ nodes: nodesOf(plan), scalingGroups: plan.scalingGroups, sizes, previous: instances }, random)
  const grown = differences(after, instances)
  const shrunk = differences(instances, after)
  return {
    plan: { ...plan, instances: after, counts: mapValues(sizes, ({ count }) => count) },
    added: grown.instances,
    removed: shrunk.instances,
    linked: grown.relationships,
    unlinked: shrunk.relationships,
  }
}

function scalingOf({ scalingGroups, nodes }: Plan, name: string): Scaling | undefined {
  const unit = own(scalingGroups, name) ?? nodes.find(({ id }) => id === name)
  return unit && (unit.scaling ?? ONE_INSTANCE)
}

function checkSizes(plan: Plan, sizes: Record<string, Resize>): void {
  const problems = new Problems()
  for (const [name, { count }] of Object.entries(sizes)) {
    const scaling = scalingOf(plan, name)
    if (!scaling) {
      const hint = suggest(name, [...Object.keys(plan.scalingGroups), ...plan.nodes.map(({ id }) => id)])
      problems.report('unknown-node', `there is no node or scaling group '${name}'`, undefined, hint)
    } else if (!Number.isInteger(count) || count < scaling.min || (scaling.max >= 0 && count > scaling.max)) {
      const range = scaling.max < 0 ? `${scaling.min} or more` : `${scaling.min} to ${scaling.max}`
      problems.report('scaling', `'${name}' cannot have ${count} instances: it takes ${range}`)
    }
  }
  problems.throwIfAny()
}

/** The instances that only `these` have, and the relationships that only `these` have among the instances of both. */
function differences(
  these: Instance[],
  those: Instance[],
): { instances: Instance[]; relationships: RelationshipChange[] } {
  const others = new Map(those.map((instance) => [instance.id, instance]))
  const relationships = these.flatMap(({ id, relationships: links }) => {
    const other = others.get(id)
    if (!other) return []
    const theirs = new Set(other.relationships.map(({ type, targetId }) => `${type} ${targetId}`))
    return links
      .filter(({ type, targetId }) => !theirs.has(`${type} ${targetId}`))
      .map((relationship) => ({ instanceId: id, relationship }))
  })
  return { instances: these.filter(({ id }) => !others.has(id)), relationships }
}
