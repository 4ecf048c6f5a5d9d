import type { Json } from '../../../plugins/sdk/index.ts'
import { mapShared, mapValues } from '../json.ts'
import type { Blueprint, Node, Operation, Operations, Output, Relationship, Scaling } from '../model.ts'
import type { Context, StaticEvaluator } from './static.ts'

type Sections = Pick<
  Blueprint,
  'scalingGroups' | 'outputs' | 'capabilities' | 'labels' | 'resourceTags' | 'deploymentSettings'
>

/** Evaluates every part of a blueprint that may hold calls. What the nodes shared before, they share after. */
export function evaluateEverywhere(
  nodes: Iterable<Node<Json>>,
  sections: Sections,
  evaluator: StaticEvaluator,
): Sections & { nodes: Node<Json>[] } {
  const latest = new Map<Operation, Operation>()
  const operation = (written: Operation, context: Context): Operation => {
    const inputs = evaluator.members(written.inputs, context)
    if (inputs === written.inputs) return written
    const previous = latest.get(written)
    if (previous && Object.keys(inputs).every((name) => inputs[name] === previous.inputs[name])) return previous
    const evaluated = { ...written, inputs }
    latest.set(written, evaluated)
    return evaluated
  }
  const operations = (written: Operations, context: Context): Operations =>
    mapShared(written, (one) => operation(one, context))
  const scaling = (counts: Scaling<Json>, context: Context): Scaling<Json> => ({
    default: evaluator.evaluate(counts.default, context),
    min: evaluator.evaluate(counts.min, context),
    max: evaluator.evaluate(counts.max, context),
  })
  const outputs = (written: Record<string, Output>, kind: string): Record<string, Output> =>
    mapValues(written, (one, name) => ({
      ...one,
      value: evaluator.evaluate(one.value, { owner: `${kind} '${name}'` }),
    }))

  const relationship = (written: Relationship, source: string): Relationship => {
    const { target } = written
    const context = { owner: `the relationship of '${source}' to '${target}'`, SOURCE: source, TARGET: target }
    const sourceOperations = operations(written.sourceOperations, context)
    const targetOperations = operations(written.targetOperations, context)
    const same = sourceOperations === written.sourceOperations && targetOperations === written.targetOperations
    return same ? written : { ...written, sourceOperations, targetOperations }
  }
  const node = (written: Node<Json>): Node<Json> => {
    const context = evaluator.contextOf(written.id)
    return {
      ...written,
      properties: evaluator.members(written.properties, context),
      scaling: scaling(written.scaling, context),
      operations: operations(written.operations, context),
      relationships: written.relationships.map((one) => relationship(one, written.id)),
    }
  }

  return {
    nodes: Array.from(nodes, node),
    scalingGroups: mapValues(sections.scalingGroups, (group, name) => ({
      members: group.members,
      scaling: scaling(group.scaling, { owner: `group '${name}'` }),
    })),
    outputs: outputs(sections.outputs, 'output'),
    capabilities: outputs(sections.capabilities, 'capability'),
    labels: mapValues(sections.labels, (values, key) =>
      values.map((value) => evaluator.evaluate(value, { owner: `label '${key}'` })),
    ),
    resourceTags: sections.resourceTags,
    deploymentSettings: evaluator.members(sections.deploymentSettings, { owner: 'the deployment settings' }),
  }
}
