import { dependenciesFirst } from '../graph.ts'
import type { Node, Scaling, ScalingGroup } from '../model.ts'
import { containersOf } from '../topology.ts'

/** A node or a scaling group: something of which each copy of its parent holds a number of copies. */
export interface Unit {
  name: string
  scaling: Scaling
  parent?: Unit
  /** Absent for a group. */
  node?: Node
  /** The nearest group among its ancestors. */
  group?: Unit
}

/** Arranges nodes and groups by what multiplies what. Parents come before their children. */
export function forestOf(nodes: Node[], groups: Record<string, ScalingGroup>): Map<string, Unit> {
  const units = new Map<string, Unit>()
  for (const node of nodes) units.set(node.id, { name: node.id, scaling: node.scaling, node })
  for (const [name, { scaling }] of Object.entries(groups)) units.set(name, { name, scaling })

  const groupOf = new Map(Object.entries(groups).flatMap(([name, { members }]) => members.map((one) => [one, name])))
  const parents = new Map(groupOf)
  // A group steps in between its members and their container.
  for (const [id, container] of containersOf(nodes)) {
    let outermost = id
    for (let group = groupOf.get(id); group !== undefined; group = groupOf.get(group)) outermost = group
    parents.set(outermost, container)
  }

  const parentOf = (child: string): string[] => {
    const parent = parents.get(child)
    return parent === undefined ? [] : [parent]
  }
  const forest = new Map<string, Unit>()
  for (const name of dependenciesFirst(units.keys(), parentOf)) {
    const unit = units.get(name)
    if (!unit) continue
    unit.parent = forest.get(parents.get(name) ?? '')
    unit.group = unit.parent?.node ? unit.parent.group : unit.parent
    forest.set(name, unit)
  }
  return forest
}

/** The innermost group that multiplies both. */
export function sharedGroup(a: Unit, b: Unit): Unit | undefined {
  if (!a.group || !b.group) return undefined
  const aroundA = new Set<Unit>()
  for (let group: Unit | undefined = a.group; group; group = group.group) aroundA.add(group)
  let group: Unit | undefined = b.group
  while (group && !aroundA.has(group)) group = group.group
  return group
}
