tosca_definitions_version: cloudify_dsl_1_5

description: The smallest blueprint. It needs no cloud and no root.

imports:
  - slipway/types.yaml

inputs:
  name:
    description: Who to greet.
    type: string
    default: world

node_templates:
  audience:
    type: slipway.nodes.Value
    properties:
      value: { get_input: name }

  greeting:
    type: slipway.nodes.Value
    properties:
      value: { concat: ["Hello, ", { get_attribute: [audience, value] }, "!"] }
    relationships:
      - type: cloudify.relationships.depends_on
        target: audience

outputs:
  greeting:
    value: { get_attribute: [greeting, value] }
