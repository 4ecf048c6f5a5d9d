// The graphs that the benchmarks run on.

export type Shape = 'wide' | 'layered' | 'chain'

export const SHAPES: Shape[] = ['wide', 'layered', 'chain']

const LAYERS = 10

/**
 * The nodes that node `index` of `size` depends on, counting from 0.
 * - wide: none.
 * - layered: ten equal layers, where node j depends on nodes j and j + 1 (wrapping round) of the layer before.
 * - chain: the node before it.
 */
function dependenciesOf(shape: Shape, size: number, index: number): number[] {
  if (shape === 'wide') return []
  if (shape === 'chain') return index === 0 ? [] : [index - 1]
  const width = Math.ceil(size / LAYERS)
  if (index < width) return []
  const column = index % width
  const layerBefore = index - column - width
  return [...new Set([layerBefore + column, layerBefore + ((column + 1) % width)])]
}

const nodeName = (index: number) => `node_${index}`

function templatesOf(shape: Shape, size: number, linesOf: (index: number) => string[]): string {
  const templates = Array.from({ length: size }, (_, index) => {
    const relationships = dependenciesOf(shape, size, index).flatMap((target) => [
      '  - type: cloudify.relationships.depends_on',
      `    target: ${nodeName(target)}`,
    ])
    const lines = [...linesOf(index), ...(relationships.length > 0 ? ['relationships:', ...relationships] : [])]
    return [`  ${nodeName(index)}:`, ...lines].join('\n    ')
  })
  return `node_templates:\n${templates.join('\n')}\n`
}

/** A blueprint as Cloudify was measured on: each node has one operation of a plugin. */
export const blueprintOf = (shape: Shape, size: number) => `tosca_definitions_version: cloudify_dsl_1_3
imports:
  - cloudify/types/types.yaml
plugins:
  bench:
    executor: central_deployment_agent
    install: false
node_types:
  bench.Node:
    derived_from: cloudify.nodes.Root
    interfaces:
      cloudify.interfaces.lifecycle:
        create: bench.tasks.nothing
${templatesOf(shape, size, () => ['type: bench.Node'])}`

/** A blueprint of Value nodes. */
export const valuesOf = (shape: Shape, size: number) => `tosca_definitions_version: cloudify_dsl_1_3
imports:
  - slipway/types.yaml
${templatesOf(shape, size, (index) => ['type: slipway.nodes.Value', 'properties:', `  value: ${index}`])}`

/** The same for OpenTofu. */
export function configurationOf(shape: Shape, size: number): string {
  return Array.from({ length: size }, (_, index) => {
    const targets = dependenciesOf(shape, size, index).map((target) => `terraform_data.${nodeName(target)}`)
    return `resource "terraform_data" "${nodeName(index)}" {\n  input = ${index}\n  depends_on = [${targets.join(', ')}]\n}\n`
  }).join('')
}
