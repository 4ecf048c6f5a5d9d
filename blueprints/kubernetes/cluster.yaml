# A cluster whose control plane is one machine, reached at its own address. The file that imports this adds the node
# `network`, and the three inputs that only its cloud can answer: `image`, `control_plane_type` and `worker_types`.
imports:
  - common.yaml

node_templates:
  control_plane:
    type: slipway.nodes.Machine
    properties:
      machine_type: { get_input: control_plane_type }
      image: { get_input: image }
    relationships:
      - { type: cloudify.relationships.contained_in, target: network }

  # The API server, etcd, the controllers and cluster DNS.
  cluster:
    type: slipway.nodes.KubernetesCluster
    properties:
      kubernetes_version: { get_input: kubernetes_version }
      scale_down_after: { get_input: scale_down_after }
      repair_after: { get_input: repair_after }
      metrics_server: { get_input: metrics_server }
      registry_mirrors: { get_input: registry_mirrors }
      binary_mirror: { get_input: binary_mirror }
      oidc: { get_input: oidc }
    relationships:
      - { type: cloudify.relationships.contained_in, target: control_plane }
