import type { Json } from '../../../plugins/sdk/index.ts'
import { dependenciesFirst, showPath } from '../graph.ts'
import { mapValues, own } from '../json.ts'
import type { Budget } from '../limits.ts'
import type { Group, ScalingGroup } from '../model.ts'
import type { Site } from '../places.ts'
import type { Problems } from '../problems.ts'
import { suggest } from '../suggest.ts'
import { containersOf } from '../topology.ts'
import type { Section } from './merge.ts'
import type { Nodes } from './nodes.ts'
import { readScaling } from './scaling.ts'

interface Scaled extends ScalingGroup<Json> {
  site: Site
}

type Parents = ReadonlyMap<string, string>

/** The groups that a policy scales, reduced to the members that the group itself must multiply. */
export function readScalingGroups(
  { policies, groups, nodes }: { policies: Section<'policies'>; groups: Record<string, Group>; nodes: Nodes },
  problems: Problems,
  budget: Budget,
): Record<string, ScalingGroup<Json>> {
  const scaled = targetedGroups(policies, groups, problems)
  if (scaled.size === 0) return {}
  refuseUnscaledMembers(scaled, groups, problems)
  const groupOf = membership(scaled, problems)
  const containerOf = containersOf(nodes.values())
  if (!groupOf || hasCycle(containerOf)) return {}
  const above = (name: string, parents: Parents): string[] => {
    const chain: string[] = []
    for (let parent = parents.get(name); parent !== undefined; parent = parents.get(parent)) chain.push(parent)
    budget.spend(chain.length, 'the scaling groups')
    return chain
  }
  for (const member of redundantMembers(groupOf, containerOf, above)) groupOf.delete(member)

  // Everything under one outermost group is multiplied inside one container, or inside none.
  const firstNodes = new Map<string, string>()
  for (const node of [...groupOf.keys()].filter((member) => nodes.has(member))) {
    const outermost = above(node, groupOf).at(-1) ?? ''
    const first = firstNodes.get(outermost) ?? node
    firstNodes.set(outermost, first)
    if (containerOf.get(first) === containerOf.get(node)) continue
    const message = `'${first}' and '${node}' scale together in group '${outermost}', but are not contained in the same node`
    problems.report('scaling', message, scaled.get(outermost)?.site, 'add their containers to the group')
  }
  return mapValues(scaled, ({ members, scaling }) => ({
    members: members.filter((one) => groupOf.has(one)).sort(),
    scaling,
  }))
}

function targetedGroups(
  policies: Section<'policies'>,
  groups: Record<string, Group>,
  problems: Problems,
): Map<string, Scaled> {
  const scaled = new Map<string, Scaled>()
  for (const [name, { value, site }] of policies) {
    const { targets = [] } = value
    const scaling = readScaling(value.properties, `policy '${name}'`, problems)
    if (value.targets?.length === 0) problems.report('scaling', `policy '${name}' has no targets`, site)
    for (const [index, target] of targets.entries()) {
      const group = own(groups, target)
      const at: Site = [targets, index]
      if (group) scaled.set(target, { members: group.members, scaling, site: at })
      else problems.report('scaling', `the target '${target}' is not a group`, at, suggest(target, Object.keys(groups)))
    }
  }
  return scaled
}

/** Such a group has no copies, so its nodes would not be multiplied at all. */
function refuseUnscaledMembers(scaled: Map<string, Scaled>, groups: Record<string, Group>, problems: Problems): void {
  for (const [name, { members, site }] of scaled) {
    for (const member of members.filter((one) => Object.hasOwn(groups, one) && !scaled.has(one))) {
      const message = `the scaling group '${name}' has the member '${member}', a group that no policy scales`
      problems.report('scaling', message, site, `give '${member}' a scaling policy, or list its members in '${name}'`)
    }
  }
}

/** The group of each member. Undefined if the groups do not form trees. */
function membership(scaled: Map<string, Scaled>, problems: Problems): Map<string, string> | undefined {
  const groupOf = new Map<string, string>()
  let trees = true
  const refuse = (code: 'scaling' | 'cycle', message: string, group: string): void => {
    trees = false
    problems.report(code, message, scaled.get(group)?.site)
  }
  for (const [name, { members }] of scaled) {
    for (const member of members) {
      const other = groupOf.get(member)
      if (other) refuse('scaling', `'${member}' is a member of two scaling groups, '${other}' and '${name}'`, name)
      groupOf.set(member, name)
    }
  }
  dependenciesFirst(
    scaled.keys(),
    (name) => scaled.get(name)?.members ?? [],
    (path) => refuse('cycle', `these groups contain each other: ${showPath(path)}`, path[0] ?? ''),
  )
  return trees ? groupOf : undefined
}

function hasCycle(parents: Parents): boolean {
  let found = false
  dependenciesFirst(
    parents.keys(),
    (name) => [parents.get(name) ?? []].flat(),
    () => (found = true),
  )
  return found
}

/** A node multiplies with its container. If a group holds both, the node leaves it, and takes its inner groups along. */
function redundantMembers(
  groupOf: Parents,
  containerOf: Parents,
  above: (name: string, parents: Parents) => string[],
): Set<string> {
  const redundant = new Set<string>()
  for (const member of groupOf.keys()) {
    const chain = [member, ...above(member, groupOf)]
    for (const container of above(member, containerOf)) {
      const theirs = new Set(above(container, groupOf))
      const shared = chain.findIndex((group) => theirs.has(group))
      if (shared > 0) redundant.add(chain[shared - 1] ?? member)
    }
  }
  return redundant
}
