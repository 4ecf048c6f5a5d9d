tosca_definitions_version: cloudify_dsl_1_5

description: A Kubernetes cluster on this computer, with Linux namespaces for machines. It needs root.

imports:
  - cluster.yaml

inputs:
  image:
    type: string
    default: debian-12
  control_plane_type:
    type: string
    default: large
  worker_types:
    description: The types that the pool may use. `small` has 1 CPU and 1 GiB.
    type: list
    default: [small]

node_templates:
  network:
    type: slipway.nodes.Network
    properties:
      cloud: { iaas: local }
