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
export function dependenciesOf(shape: Shape, size: number, index: number): number[] {
  if (shape === 'wide') return []
  if (shape === 'chain') return index === 0 ? [] : [index - 1]
  const width = Math.ceil(size / LAYERS)
  if (index < width) return []
  const column = index % width
  const layerBefore = index - column - width
  return [...new Set([layerBefore + column, layerBefore + ((column + 1) % width)])]
}

export const nodeName = (index: number) => `node_${index}`

/** A blueprint of that shape. `create` is the implementation of each node's only operation. */
export function blueprintOf(shape: Shape, size: number, create = 'bench.tasks.nothing'): string {
  const templates = Array.from({ length: size }, (_, index) => {
    const relationships = dependenciesOf(shape, size, index).flatMap((target) => [
      '      - type: cloudify.relationships.depends_on',
      `        target: ${nodeName(target)}`,
    ])
    return [
      `  ${nodeName(index)}:`,
      '    type: bench.Node',
      ...(relationships.length > 0 ? ['    relationships:', ...relationships] : []),
    ].join('\n')
  })
  return `tosca_definitions_version: cloudify_dsl_1_3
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
        create: ${create}
node_templates:
${templates.join('\n')}
`
}
