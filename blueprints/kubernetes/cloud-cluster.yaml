# A cluster whose control plane is one machine or three, behind addresses that outlive them. The file that imports this
# adds the node `network`, and the inputs `image`, `control_plane_type` and `worker_types`.
imports:
  - common.yaml

inputs:
  control_plane_count:
    description: Three outlast the loss of a machine or a zone. One can be raised to three later.
    type: integer
    default: 1
    constraints:
      - valid_values: [1, 3]
  admin_ranges:
    description: Who may reach the Kubernetes API, and the machines by SSH. The manager must be among them.
    type: list
    default: [0.0.0.0/0]
    constraints:
      - min_length: 1
  existing_network:
    description: The cloud's id of a network to build in. Left out, a new one is made.
    type: string
    required: false
  network_cidr:
    description: The range of the machines' addresses. Left out, a free one is chosen.
    type: string
    required: false

node_templates:
  control_plane:
    type: slipway.nodes.Machine
    capabilities:
      scalable:
        properties:
          default_instances: { get_input: control_plane_count }
    properties:
      machine_type: { get_input: control_plane_type }
      image: { get_input: image }
      spread: true
    relationships:
      - { type: cloudify.relationships.contained_in, target: network }

  api:
    type: slipway.nodes.LoadBalancer
    properties:
      listeners: [{ port: 6443 }]
      source_ranges: { get_input: admin_ranges }
    relationships:
      - { type: cloudify.relationships.contained_in, target: network }
      - { type: slipway.relationships.balances, target: control_plane }

  # For nodes, so that `admin_ranges` need not take in their public addresses.
  internal_api:
    type: slipway.nodes.LoadBalancer
    properties:
      listeners: [{ port: 6443 }]
      internal: true
    relationships:
      - { type: cloudify.relationships.contained_in, target: network }
      - { type: slipway.relationships.balances, target: control_plane }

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
      - { type: cloudify.relationships.contained_in, target: network }
      - { type: slipway.relationships.runs_on, target: control_plane }
      - { type: cloudify.relationships.connected_to, target: api }
      - { type: cloudify.relationships.connected_to, target: internal_api }
