import { listAt, own } from '../json.ts'
import { LIMITS, overLimit } from '../limits.ts'
import type { Instance, Resize } from '../model.ts'
import type { Unit } from './forest.ts'

/** An instance of a node or of a scaling group. */
export interface Copy {
  id: string
  unit: Unit
  parent?: Copy
  /** The nearest copy of a group among its ancestors. */
  group?: Copy
  /** The nearest copy of a node among its ancestors. */
  container?: Copy
  hostId?: string
}

const ID_LENGTH = 6
const ID_SPACE = 36 ** ID_LENGTH

/** Makes as many copies of each unit as each copy of its parent should hold, reusing those that exist. */
export function copiesOf(
  forest: Map<string, Unit>,
  sizes: Record<string, Resize>,
  previous: Instance[],
  random: () => number,
): Map<Unit, Copy[]> {
  const existing = existingIds(forest, previous)
  const newId = idMaker(previous, random)
  const copies = new Map<Unit, Copy[]>()
  let total = 0
  for (const unit of forest.values()) {
    const size = own(sizes, unit.name) ?? { count: unit.scaling.default }
    const parents = unit.parent ? (copies.get(unit.parent) ?? []) : [undefined]
    total += parents.length * size.count
    if (total > LIMITS.instances) {
      throw overLimit(`'${unit.name}' takes the deployment past the limit of ${LIMITS.instances} instances`)
    }
    const choose = survivorChooser(unit, size, previous)
    const made = parents.flatMap((parent) => {
      const ids = choose(existing.get(`${parent?.id} ${unit.name}`) ?? [])
      while (ids.length < size.count) ids.push(newId(unit.name))
      return ids.map((id) => copyOf(unit, id, parent))
    })
    copies.set(unit, made)
  }
  return copies
}

function copyOf(unit: Unit, id: string, parent: Copy | undefined): Copy {
  const inNode = parent?.unit.node !== undefined
  return {
    id,
    unit,
    parent,
    group: inNode ? parent.group : parent,
    container: inNode ? parent : parent?.container,
    hostId: unit.node?.hostId === unit.name ? id : parent?.hostId,
  }
}

/** The ids of the copies that exist, oldest first, under "the parent's id and the unit's name". */
function existingIds(forest: Map<string, Unit>, instances: Instance[]): Map<string, string[]> {
  const ids = new Map<string, string[]>()
  const seen = new Set<string>()
  for (const { id, nodeId, scalingGroups, relationships } of instances.toSorted((a, b) => a.index - b.index)) {
    const chain = [{ name: nodeId, id }, ...scalingGroups]
    const container = forest.get(chain.at(-1)?.name ?? '')?.parent?.name
    const containerId = relationships.find(({ target }) => target === container)?.targetId
    for (const [at, link] of chain.entries()) {
      if (!seen.has(link.id)) listAt(ids, `${chain[at + 1]?.id ?? containerId} ${link.name}`).push(link.id)
      seen.add(link.id)
    }
  }
  return ids
}

/** Those named in `include` go first, then the oldest, and those in `exclude` last. */
function survivorChooser(
  unit: Unit,
  { count, include, exclude }: Resize,
  previous: Instance[],
): (ids: string[]) => string[] {
  const named = (ids: string[] | undefined): Set<string> => {
    const asked = new Set(ids)
    const members = asked.size > 0 ? previous.filter(({ id }) => asked.has(id)) : []
    const groups = members.flatMap(({ scalingGroups }) => scalingGroups.filter(({ name }) => name === unit.name))
    return new Set([...asked, ...groups.map(({ id }) => id)])
  }
  const [first, last] = [named(include), named(exclude)]
  const rank = (id: string): number => Number(last.has(id)) - Number(first.has(id))
  return (ids) => {
    if (ids.length <= count) return [...ids]
    const removed = new Set(ids.toSorted((a, b) => rank(a) - rank(b)).slice(0, ids.length - count))
    return ids.filter((id) => !removed.has(id))
  }
}

function idMaker(previous: Instance[], random: () => number): (name: string) => string {
  const taken = new Set(previous.flatMap(({ id, scalingGroups }) => [id, ...scalingGroups.map((group) => group.id)]))
  return (name) => {
    // Counting on from a taken id, not drawing again, ends even if `random` repeats itself.
    for (let suffix = Math.floor(random() * ID_SPACE); ; suffix++) {
      const id = `${name}_${(suffix % ID_SPACE).toString(36).padStart(ID_LENGTH, '0')}`
      if (taken.has(id)) continue
      taken.add(id)
      return id
    }
  }
}
