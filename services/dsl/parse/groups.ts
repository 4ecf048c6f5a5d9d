import type { JsonObject } from '../../../plugins/sdk/index.ts'
import { mapValues, own } from '../json.ts'
import type { Group, Parameters } from '../model.ts'
import { suggest } from '../suggest.ts'
import type { WrittenGroupPolicy } from '../syntax/grammar.ts'
import type { Merged, Section } from './merge.ts'
import type { Workshop } from './nodes.ts'

export function readGroups(groups: Section<'groups'>, merged: Merged, shop: Workshop): Record<string, Group> {
  const { templates, problems } = shop
  const readPolicy = policyReader(merged, shop)
  return mapValues(groups, ({ value: { members, policies = {} }, site }, name) => {
    if (templates.has(name)) problems.report('conflict', `'${name}' names both a group and a node`, site)
    if (members?.length === 0) problems.report('invalid-value', `group '${name}' has no members`, site)
    const known = (members ?? []).filter((member, index, all) => {
      if (templates.has(member) || groups.has(member)) return true
      const hint = suggest(member, [...templates.keys(), ...groups.keys()])
      problems.report('unknown-node', `group '${name}' has the unknown member '${member}'`, [all, index], hint)
      return false
    })
    return {
      members: [...new Set(known)],
      policies: mapValues(policies, (policy, id) => readPolicy(policy, `policy '${id}' of group '${name}'`)),
    }
  })
}

function policyReader(
  merged: Merged,
  { schemas, problems }: Workshop,
): (policy: WrittenGroupPolicy, owner: string) => JsonObject {
  const policyTypes = mapValues(merged.section('policy_types'), ({ value }, name) =>
    schemas.properties(value.properties, `policy type '${name}'`),
  )
  const triggerTypes = mapValues(merged.section('policy_triggers'), ({ value }, name) =>
    schemas.properties(value.parameters, `trigger type '${name}'`),
  )
  const complete = (
    user: { type?: string },
    given: JsonObject,
    types: Record<string, Parameters>,
    owner: string,
  ): JsonObject => {
    if (user.type === undefined) return given
    const schema = own(types, user.type)
    if (schema) return schemas.values.properties(given, schema, { owner, path: '', site: [user] })
    const hint = suggest(user.type, Object.keys(types))
    problems.report('unknown-type', `${owner} has the unknown type '${user.type}'`, [user, 'type'], hint)
    return given
  }
  return (policy, owner) => ({
    type: policy.type ?? null,
    properties: complete(policy, policy.properties ?? {}, policyTypes, owner),
    triggers: mapValues(policy.triggers ?? {}, (trigger, name) => ({
      type: trigger.type ?? null,
      parameters: complete(trigger, trigger.parameters ?? {}, triggerTypes, `trigger '${name}' of ${owner}`),
    })),
  })
}
