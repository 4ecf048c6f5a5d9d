import type { JsonObject } from '../../../plugins/sdk/index.ts'
import type { Parameters } from '../model.ts'
import type { Problems } from '../problems.ts'
import { type Derived, deriveTypes } from './hierarchy.ts'
import type { Interfaces, TypeOperations } from './interfaces.ts'
import type { Merged } from './merge.ts'
import type { Schemas } from './schemas.ts'

interface NodeType {
  properties: Parameters
  operations: TypeOperations
  /** Those of its properties' defaults that Slipway's own files give. */
  builtInDefaults: JsonObject
}

interface RelationshipType {
  properties: Parameters
  source: TypeOperations
  target: TypeOperations
}

export interface Types {
  nodes: ReadonlyMap<string, NodeType & Derived>
  relationships: ReadonlyMap<string, RelationshipType & Derived>
}

export function readTypes(merged: Merged, schemas: Schemas, interfaces: Interfaces, problems: Problems): Types {
  const nodes = deriveTypes(
    {
      kind: 'node type',
      definitions: merged.section('node_types'),
      build: (name, written, parent: NodeType | undefined): NodeType => {
        // Declaring runtime properties only documents them, but the declarations must be sound.
        schemas.properties(written.runtime_properties, `node type '${name}'`)
        const properties = schemas.properties(written.properties, `node type '${name}'`, parent?.properties)
        const isBuiltIn = problems.places.get(written)?.source.builtIn
        const isOurs = (property: string): boolean | undefined =>
          Object.hasOwn(written.properties ?? {}, property)
            ? isBuiltIn
            : Object.hasOwn(parent?.builtInDefaults ?? {}, property)
        const defaults = Object.entries(properties).flatMap(([property, { default: value }]) =>
          value !== undefined && isOurs(property) ? [[property, value]] : [],
        )
        return {
          properties,
          operations: interfaces.ofType(written.interfaces, parent?.operations),
          builtInDefaults: Object.fromEntries(defaults),
        }
      },
    },
    problems,
  )
  const relationships = deriveTypes(
    {
      kind: 'relationship type',
      definitions: merged.section('relationships'),
      build: (name, written, parent: RelationshipType | undefined): RelationshipType => ({
        properties: schemas.properties(written.properties, `relationship type '${name}'`, parent?.properties),
        source: interfaces.ofType(written.source_interfaces, parent?.source),
        target: interfaces.ofType(written.target_interfaces, parent?.target),
      }),
    },
    problems,
  )
  for (const { source, target } of relationships.values()) {
    interfaces.check(source)
    interfaces.check(target)
  }
  return { nodes, relationships }
}
