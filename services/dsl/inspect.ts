import { isDeepStrictEqual } from 'node:util'
import type { Json, JsonObject } from '../../plugins/sdk/index.ts'
import { defined, mapValues } from './json.ts'
import type { Blueprint, Node, Operation, Output, Parameter, Plan } from './model.ts'
import { mapScalars } from './scalars.ts'
import { nodesOf } from './topology.ts'

/** What `slipway blueprints inspect` prints: a blueprint as parsed, its instances counted, and its values applied. */
export function inspect(blueprint: Blueprint, plan: Plan): JsonObject {
  const nodes = nodesOf(blueprint)
  const view = {
    blueprint: parsed(blueprint, nodes),
    expansion: expansion(nodes, plan),
    evaluated: evaluated(nodes, plan),
  }
  return mapValues(view, (part) =>
    mapScalars(part, (tag, text) =>
      tag === '$float' && Number.isFinite(Number(text)) ? Number(text) : { [tag]: text },
    ),
  )
}

function parsed(blueprint: Blueprint, nodes: Node<Json>[]): JsonObject {
  return {
    dsl_version: blueprint.dslVersion,
    inputs: mapValues(blueprint.inputs, showInput),
    nodes: Object.fromEntries(nodes.map((node) => [node.id, showNode(node)])),
    scaling_groups: mapValues(blueprint.scalingGroups, ({ members, scaling }) => ({
      members,
      instances: { ...scaling },
    })),
    outputs: valuesOf(blueprint.outputs),
    capabilities: valuesOf(blueprint.capabilities),
    workflows: Object.keys(blueprint.workflows).sort(),
  }
}

function showInput({ type, itemType, default: value, required, constraints = [] }: Parameter): JsonObject {
  return present({
    type: type ?? null,
    item_type: itemType,
    default: value ?? undefined,
    required,
    constraints: constraints.map(({ operator, argument }) => ({ [operator]: argument })),
  })
}

function showNode(node: Node<Json>): JsonObject {
  return {
    type: node.type,
    type_hierarchy: node.typeHierarchy,
    properties: node.properties,
    host_id: node.hostId ?? null,
    instances: { ...node.scaling },
    operations: mapValues(node.operations, showOperation),
    relationships: node.relationships.map((relationship) => ({
      type: relationship.type,
      type_hierarchy: relationship.typeHierarchy,
      target: relationship.target,
      properties: relationship.properties,
      source_operations: mapValues(relationship.sourceOperations, showOperation),
      target_operations: mapValues(relationship.targetOperations, showOperation),
    })),
  }
}

function showOperation(operation: Operation): JsonObject {
  return present({
    implementation: `${operation.plugin}.${operation.task}`,
    inputs: operation.inputs,
    executor: operation.executor,
    max_retries: operation.maxRetries,
    retry_interval: operation.retryInterval,
    timeout: operation.timeout,
    timeout_recoverable: operation.timeoutRecoverable,
  })
}

function expansion(nodes: Node<Json>[], plan: Plan): JsonObject {
  const instances = Object.fromEntries(nodes.map(({ id }) => [id, 0]))
  const relationships = Object.fromEntries(
    nodes
      .filter((node) => node.relationships.length > 0)
      .map((node) => [node.id, Object.fromEntries(node.relationships.map(({ target }) => [target, 0]))]),
  )
  const count = (counts: Record<string, number> = {}, name: string): void => {
    counts[name] = (counts[name] ?? 0) + 1
  }
  for (const instance of plan.instances) {
    count(instances, instance.nodeId)
    for (const { target } of instance.relationships) count(relationships[instance.nodeId], target)
  }
  return { instances, relationships }
}

function evaluated(written: Node<Json>[], plan: Plan): JsonObject {
  const properties = nodesOf(plan).flatMap((node, at) => {
    const changed = Object.entries(node.properties).filter(
      ([key, value]) => !isDeepStrictEqual(value, written[at]?.properties[key]),
    )
    return changed.length > 0 ? [[node.id, Object.fromEntries(changed)] as const] : []
  })
  return {
    inputs: plan.inputs,
    properties: Object.fromEntries(properties),
    outputs: valuesOf(plan.outputs),
    capabilities: valuesOf(plan.capabilities),
  }
}

function valuesOf(outputs: Record<string, Output>): JsonObject {
  return mapValues(outputs, ({ value }) => value)
}

function present(fields: Record<string, Json | undefined>): JsonObject {
  return defined(fields) as JsonObject
}
