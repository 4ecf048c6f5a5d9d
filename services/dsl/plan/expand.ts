import { defined, listAt } from '../json.ts'
import { LIMITS, overLimit } from '../limits.ts'
import type { Instance, InstanceRelationship, Node, Relationship, Resize, ScalingGroup } from '../model.ts'
import { BlueprintError } from '../problems.ts'
import { effectiveRelationships, isContainment } from '../topology.ts'
import { type Copy, copiesOf } from './copies.ts'
import { forestOf, sharedGroup, type Unit } from './forest.ts'

interface Layout {
  nodes: Node[]
  scalingGroups: Record<string, ScalingGroup>
  /** For the nodes and groups that are not to have their default count. */
  sizes: Record<string, Resize>
  /** Instances that exist, and keep their identity if there is still room for them. */
  previous: Instance[]
}

interface Wiring {
  relationship: Relationship
  targetsOf: (source: Copy) => Copy[]
}

/** The instances of every node, with their relationships. */
export function expand({ nodes, scalingGroups, sizes, previous }: Layout, random: () => number): Instance[] {
  const forest = forestOf(nodes, scalingGroups)
  const copies = copiesOf(forest, sizes, previous, random)
  const copiesNamed = (name: string): Copy[] => {
    const unit = forest.get(name)
    return (unit && copies.get(unit)) ?? []
  }
  const before = new Map<string, Instance[]>()
  for (const instance of previous) listAt(before, instance.nodeId).push(instance)

  let links = 0
  return nodes.flatMap((node) => {
    const sources = copiesNamed(node.id)
    const existing = before.get(node.id) ?? []
    const indexOf = indexer(existing)
    const wiring = effectiveRelationships(node.relationships).map((relationship) => {
      const targetsOf = wire(relationship, sources, copiesNamed(relationship.target), existing)
      for (const source of sources) links += targetsOf(source).length
      if (links <= LIMITS.relationshipInstances) return { relationship, targetsOf }
      throw overLimit(
        `'${node.id}' takes the deployment past the limit of ${LIMITS.relationshipInstances} relationships`,
      )
    })
    return sources.map((copy) =>
      defined({
        id: copy.id,
        nodeId: node.id,
        index: indexOf(copy.id),
        hostId: copy.hostId,
        relationships: linksOf(copy, wiring),
        scalingGroups: groupsOf(copy),
      }),
    )
  })
}

function linksOf(copy: Copy, wiring: Wiring[]): InstanceRelationship[] {
  const links: InstanceRelationship[] = []
  for (const { relationship, targetsOf } of wiring) {
    for (const { id } of targetsOf(copy))
      links.push({ type: relationship.type, target: relationship.target, targetId: id })
  }
  return links
}

/** An instance keeps its index, and new ones count on from the highest. */
function indexer(existing: Instance[]): (id: string) => number {
  const indexes = new Map(existing.map(({ id, index }) => [id, index]))
  let highest = existing.reduce((most, { index }) => Math.max(most, index), 0)
  return (id) => indexes.get(id) ?? ++highest
}

function groupsOf(copy: Copy): Instance['scalingGroups'] {
  const groups: Instance['scalingGroups'] = []
  for (let above = copy.parent; above && !above.unit.node; above = above.parent) {
    groups.push({ name: above.unit.name, id: above.id })
  }
  return groups
}

/** Which targets each source is related to. */
function wire(relationship: Relationship, sources: Copy[], targets: Copy[], existing: Instance[]): Wiring['targetsOf'] {
  if (isContainment(relationship)) return ({ container }) => (container ? [container] : [])
  const [[source], [target]] = [sources, targets]
  if (!source || !target) return () => []
  const group = sharedGroup(source.unit, target.unit)
  if (relationship.properties.connection_type === 'all_to_one') {
    if (group) throw allToOneInGroup(source.unit, target.unit, group)
    const current = existing[0]?.relationships.find((link) => link.target === relationship.target)?.targetId
    const one = [targets.find(({ id }) => id === current) ?? target]
    return () => one
  }
  if (!group) return () => targets
  const byGroup = new Map<Copy | undefined, Copy[]>()
  for (const copy of targets) listAt(byGroup, copyAround(copy, group)).push(copy)
  return (copy) => byGroup.get(copyAround(copy, group)) ?? []
}

function copyAround(copy: Copy, group: Unit): Copy | undefined {
  let around = copy.group
  while (around && around.unit !== group) around = around.group
  return around
}

function allToOneInGroup(source: Unit, target: Unit, group: Unit): BlueprintError {
  const message = `'${source.name}' and '${target.name}' are both in the scaling group '${group.name}', so all_to_one cannot join them`
  return new BlueprintError([
    { code: 'scaling', message, hint: 'all_to_all already stays within each copy of the group' },
  ])
}
