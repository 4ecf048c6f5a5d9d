import type { Parameters } from '../model.ts'
import type { Problems } from '../problems.ts'
import { type Derived, deriveTypes } from './hierarchy.ts'
import type { Interfaces, TypeOperations } from './interfaces.ts'
import type { Merged } from './merge.ts'
import type { Schemas } from './schemas.ts'

interface NodeType {
  properties: Parameters
  operations: TypeOperations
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
        return {
          properties: schemas.properties(written.properties, `node type '${name}'`, parent?.properties),
          operations: interfaces.ofType(written.interfaces, parent?.operations),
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
