import type { RuntimeInstance, RuntimeScope } from '../model.ts'
import { isContainment } from '../topology.ts'
import { CallFault, isRelative } from './calls.ts'

/** The instances that SELF, SOURCE and TARGET stand for. */
export type Viewpoint = Pick<RuntimeScope, 'self' | 'source' | 'target'>

/** The instance that SELF, SOURCE or TARGET means. Undefined for any other name. */
export async function relativeInstance(
  name: string,
  from: Viewpoint,
  scope: RuntimeScope,
): Promise<RuntimeInstance | undefined> {
  if (!isRelative(name)) return undefined
  const id = { SELF: from.self, SOURCE: from.source, TARGET: from.target }[name]
  const instance = id === undefined ? undefined : await scope.instance(id)
  if (!instance) throw new CallFault(`${name} has no meaning here`, 'name the node')
  return instance
}

/** The one instance that a node's name means: its only one, the one related to the asker, or the one in its group. */
export async function namedInstance(nodeId: string, from: Viewpoint, scope: RuntimeScope): Promise<RuntimeInstance> {
  const candidates = await scope.instancesOf(nodeId)
  const [first] = candidates
  if (!first) throw new CallFault(`node '${nodeId}' has no instances`)
  if (candidates.length === 1) return first
  for (const id of [from.self, from.source, from.target]) {
    const asker = id === undefined ? undefined : await scope.instance(id)
    const found = asker && (related(asker, candidates) ?? (await inSameGroup(asker, candidates, scope)))
    if (found) return found
  }
  throw new CallFault(`node '${nodeId}' has ${candidates.length} instances`, 'get_attributes_list reads them all')
}

function only<T>(all: T[]): T | undefined {
  return all.length === 1 ? all[0] : undefined
}

function related(asker: RuntimeInstance, candidates: RuntimeInstance[]): RuntimeInstance | undefined {
  const targets = new Set(asker.relationships.map(({ targetId }) => targetId))
  return only(candidates.filter(({ id }) => id === asker.id || targets.has(id)))
}

async function inSameGroup(
  asker: RuntimeInstance,
  candidates: RuntimeInstance[],
  scope: RuntimeScope,
): Promise<RuntimeInstance | undefined> {
  const around = await groupsAround(asker, scope)
  if (around.length === 0) return undefined
  const theirs = await Promise.all(candidates.map((candidate) => groupsAround(candidate, scope)))
  const innermost = around.find((id) => theirs.some((groups) => groups.includes(id)))
  return innermost === undefined ? undefined : only(candidates.filter((_, at) => theirs[at]?.includes(innermost)))
}

/** The ids of the group instances around an instance and around its containers, innermost first. */
async function groupsAround(start: RuntimeInstance, scope: RuntimeScope): Promise<string[]> {
  const ids: string[] = []
  for (let instance: RuntimeInstance | undefined = start; instance; ) {
    ids.push(...instance.scalingGroups.map(({ id }) => id))
    const container: string | undefined = scope.node(instance.nodeId)?.relationships.find(isContainment)?.target
    const id: string | undefined = instance.relationships.find(({ target }) => target === container)?.targetId
    instance = id === undefined ? undefined : await scope.instance(id)
  }
  return ids
}
