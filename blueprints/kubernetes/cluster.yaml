# What a cluster is on every cloud. The file that imports this adds the node `network`, and the three inputs that only
# its cloud can answer: `image`, `control_plane_type` and `worker_types`.
imports:
  - slipway/types.yaml

inputs:
  min_workers:
    type: integer
    default: 1
  max_workers:
    type: integer
    default: 5
  scale_down_after:
    description: How long a node may idle before it is removed.
    type: string
    default: 10m
    constraints:
      - pattern: '^(\d+(\.\d+)? *([mM][sS]|[smhdSMHD]) *)+$'
        error_message: expected a number and a unit, such as 90s, 10m or 1h30m
  repair_after:
    description: How long a node may stay NotReady before it is replaced, or `never`.
    type: string
    default: 10m
  spare_workers:
    description: How many machines' worth of room to keep free.
    type: integer
    default: 0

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
      scale_down_after: { get_input: scale_down_after }
      repair_after: { get_input: repair_after }
    relationships:
      - { type: cloudify.relationships.contained_in, target: control_plane }

  # Copy this node for another pool. Its id becomes the label slipway.io/pool.
  workers:
    type: slipway.nodes.NodePool
    properties:
      min: { get_input: min_workers }
      max: { get_input: max_workers }
      spare: { get_input: spare_workers }
      machine_types: { get_input: worker_types }
      image: { get_input: image }
    relationships:
      - { type: cloudify.relationships.contained_in, target: cluster }

outputs:
  endpoint:
    description: The Kubernetes API.
    value: { get_attribute: [cluster, endpoint] }
