# Slipway's portable node types. A network names its cloud, and whatever stands on that network is made there.
tosca_definitions_version: cloudify_dsl_1_5

imports:
  - cloudify/types/types.yaml

plugins:
  core: { executor: central_deployment_agent, install: false }

dsl_definitions:
  protect: &protect
    description: Refuse every workflow that would delete it, even after the node has left the blueprint.
    type: boolean
    default: false
  image: &image
    description: The name of a machine image. The image that it means at install is locked.
    type: string
  zone: &zone
    description: Left out, the network's first zone, or for a machine, the first that has its type.
    type: string
    required: false
  cluster: &cluster
    dns_domain: { type: string, default: cluster.local }
    overlay:
      description: Carry pods' traffic over WireGuard, as pools on several networks need. Left out, where the cloud has no routes.
      type: boolean
      required: false
    scale_down_after:
      description: How long a node may idle before it is removed, such as `90s`, `10m` or `1h`.
      type: string
      default: 10m
    consolidate:
      description: Move pods onto fewer or cheaper machines. False removes empty nodes only.
      type: boolean
      default: true
    disruption_budget:
      description: How many nodes scale-down may remove at once, as a number or a share.
      default: 10%
    maintenance_windows:
      description: When scale-down may start a removal, such as `Sat,Sun 02:00-06:00 Europe/Berlin`. Empty means always.
      type: list
      default: []
    repair_after:
      description: How long a node may stay NotReady before it is replaced, or `never`.
      type: string
      default: 10m
    max_cost_per_hour:
      description: No machine is bought that would take the cost of the cluster's machines above this.
      type: float
      required: false
    registry_mirrors:
      description: "For new nodes: by a registry's host, a URL or a list of them to try first."
      type: dict
      required: false
    binary_mirror:
      description: A URL that serves what Kubernetes' makers have at https://HOST/PATH as MIRROR/HOST/PATH.
      type: string
      required: false
  lifecycle: &lifecycle
    check_drift: core.resource.check_drift
    heal: core.resource.heal
    delete: core.resource.delete
  validation: &validation
    check_status: core.resource.check_status

node_types:
  # Copies its `value` to the runtime property `value`.
  slipway.nodes.Value:
    derived_from: cloudify.nodes.Root
    properties:
      value: { required: false }
      protect: *protect
    interfaces:
      cloudify.interfaces.lifecycle:
        create: core.value.create
        update: core.value.create

  # A private network. Attributes: `id`, `cidr`, `zones`.
  slipway.nodes.Network:
    derived_from: cloudify.nodes.Network
    properties:
      cloud:
        description: "`iaas` names the plugin, and the rest are that plugin's settings."
        type: dict
      cidr:
        description: Left out, the cloud's plugin chooses a free range.
        type: string
        required: false
      within:
        description: The cloud's id of an existing network, inside which this one gets subnets and a firewall of its own.
        type: string
        required: false
      ssh_ranges:
        description: Who may reach its machines by SSH, on a cloud that has a firewall. The manager must be among them.
        type: list
        required: false
      overlay_ranges:
        description: Where a cluster's machines on other networks send from, on a cloud that has a firewall.
        type: list
        required: false
      protect: *protect
    interfaces:
      cloudify.interfaces.validation: *validation
      cloudify.interfaces.lifecycle:
        <<: *lifecycle
        create: core.network.create
        update:
          {
            implementation: core.network.update,
            inputs: { in_place: { default: [cloud, ssh_ranges, overlay_ranges] } },
          }

  # A machine on the network that it has a relationship to. Attributes: `id`, `ip`, `public_ip`, `zone`.
  slipway.nodes.Machine:
    derived_from: cloudify.nodes.Compute
    properties:
      machine_type: { type: string }
      image: *image
      zone: *zone
      spread:
        description: With no `zone`, put the node's instances in different zones.
        type: boolean
        required: false
      protect: *protect
    interfaces:
      cloudify.interfaces.validation: *validation
      cloudify.interfaces.lifecycle:
        <<: *lifecycle
        create: core.machine.create
        update: { implementation: core.machine.update, inputs: { in_place: { default: [spread] } } }

  # A disk, on the cloud of the network or machine that it has a relationship to. Attributes: `id`, `zone`.
  slipway.nodes.Volume:
    derived_from: cloudify.nodes.Volume
    properties:
      size:
        description: Such as `10Gi`.
        type: string
      zone: *zone
      protect: *protect
    interfaces:
      cloudify.interfaces.validation: *validation
      cloudify.interfaces.lifecycle:
        <<: *lifecycle
        create: core.volume.create
        update: { implementation: core.volume.update, inputs: { in_place: { default: [size] } } }

  # Spreads connections over the machines that it has relationships to. Attributes: `id`, `address`.
  slipway.nodes.LoadBalancer:
    derived_from: cloudify.nodes.LoadBalancer
    properties:
      listeners:
        description: Each has a `port`, and may have a `target_port` and a `protocol` (TCP or UDP).
        type: list
      source_ranges:
        description: Who may connect. Empty means anyone.
        type: list
        default: []
      sticky:
        description: Keep each client address on one machine.
        type: boolean
        default: false
      internal:
        description: Reachable only from its network. This cannot change.
        type: boolean
        required: false
      protect: *protect
    interfaces:
      cloudify.interfaces.validation: *validation
      cloudify.interfaces.lifecycle:
        <<: *lifecycle
        create: core.load_balancer.create
        update: core.load_balancer.update

  # A control plane with cluster DNS, on the machine that contains it or those that it `runs_on`. Its API is behind the
  # load balancers that it has relationships to, if any: an internal one for nodes, and a public one for users. Attributes: `endpoint`.
  slipway.nodes.KubernetesCluster:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *cluster
      kubernetes_version:
        description: Such as `1.34.3`. Left out, the version that this release of Slipway is tested with. Only `clusters upgrade` changes it.
        type: string
        required: false
      pod_cidr: { type: string, default: 10.244.0.0/16 }
      service_cidr: { type: string, default: 10.96.0.0/16 }
      certificate_lifetime:
        description: Of every certificate but the authorities'. They are renewed when a third of it is left.
        type: string
        default: 365d
      snapshot_every:
        description: How often etcd is copied to the manager's store, or `never`.
        type: string
        default: 1h
      snapshots_kept: { type: integer, default: 24 }
      external_autoscaler:
        description: Leaves the scaling to Cluster Autoscaler, which reaches the provider at this host and port.
        type: string
        required: false
      metrics_server:
        description: Run metrics-server, which `kubectl top` and pod autoscalers need.
        type: boolean
        required: false
      oidc:
        description: "`issuer_url` and `client_id`, and perhaps `username_claim`, `groups_claim` and `ca_certificate`."
        type: dict
        required: false
      protect: *protect
    interfaces:
      cloudify.interfaces.validation:
        check_status: core.cluster.check_status
      cloudify.interfaces.lifecycle:
        <<: *lifecycle
        create: core.cluster.create
        heal: core.cluster.heal
        update:
          implementation: core.cluster.update
          inputs:
            in_place:
              default:
                - scale_down_after
                - consolidate
                - disruption_budget
                - maintenance_windows
                - repair_after
                - max_cost_per_hour
                - external_autoscaler
                - metrics_server
                - registry_mirrors
                - binary_mirror
                - oidc
                - certificate_lifetime
                - snapshot_every
                - snapshots_kept
      slipway.interfaces.cluster:
        load_image: core.cluster.load_image

  # The way into a cluster that Slipway did not build. It makes nothing, and fails unless that cluster can be attached.
  slipway.nodes.Kubeconfig:
    derived_from: cloudify.nodes.Root
    properties:
      text:
        description: A kubeconfig of a cluster-admin, with its credential in it. Give it by `get_secret`.
        type: string
      context:
        description: Left out, its current context.
        type: string
        required: false
    interfaces:
      cloudify.interfaces.validation:
        check_status: core.kubeconfig.check_status
      cloudify.interfaces.lifecycle:
        create: core.kubeconfig.create
        update: core.kubeconfig.create
        heal: core.kubeconfig.create
        delete: core.kubeconfig.delete

  # The cluster of the deployment's Kubeconfig, which gets a provider and can contain pools. Attributes: `endpoint`.
  slipway.nodes.AttachedCluster:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *cluster
      kubernetes_version:
        description: Of the new nodes. Left out, the API server's at install.
        type: string
        required: false
      node_endpoint:
        description: The URL at which new nodes reach the API. Left out, the kubeconfig's.
        type: string
        required: false
      pod_cidr:
        description: The cluster's range of pod addresses, if Slipway is to give its nodes their pod network and kube-proxy.
        type: string
        required: false
      dns_address:
        description: Left out, that of the Service kube-system/kube-dns.
        type: string
        required: false
      default_balancer:
        description: Also serve the Services that name no `loadBalancerClass`.
        type: boolean
        default: false
      protect: *protect
    interfaces:
      cloudify.interfaces.validation:
        check_status: core.cluster.check_status
      cloudify.interfaces.lifecycle:
        <<: *lifecycle
        create: core.attached_cluster.create
        heal: core.cluster.heal
        update:
          implementation: core.attached_cluster.update
          inputs:
            in_place:
              default:
                - scale_down_after
                - consolidate
                - disruption_budget
                - maintenance_windows
                - repair_after
                - max_cost_per_hour
                - registry_mirrors
                - binary_mirror
                - kubernetes_version
                - node_endpoint
                - dns_address
      slipway.interfaces.cluster:
        load_image: core.cluster.load_image

  # Machines that the provider adds to the cluster that contains the pool, and removes again.
  slipway.nodes.NodePool:
    derived_from: cloudify.nodes.Root
    properties:
      min: { type: integer, default: 0 }
      max: { type: integer }
      machine_types:
        description: The types that the pool may buy.
        type: list
      image: *image
      zones:
        description: Empty means every zone of the network.
        type: list
        default: []
      labels: { type: dict, default: {} }
      taints:
        description: Each has a `key` and an `effect`, and may have a `value`.
        type: list
        default: []
      capacity_types:
        description: "`on-demand`, `spot` or both. The cheaper is bought while it is to be had."
        type: list
        default: [on-demand]
      weight:
        description: A pool is used only when those of higher weight cannot help.
        type: integer
        default: 0
      spare:
        description: "Room to keep free: a number of its smallest machine, or such as `{ pods: 2, cpu: 500m, memory: 1Gi }`."
        default: 0
      pull_identity:
        description: The cloud's name for an existing identity, with which new machines pull from the cloud's own registry.
        type: string
        required: false
      protect: *protect
    interfaces:
      cloudify.interfaces.validation:
        check_status: core.pool.check_status
      cloudify.interfaces.lifecycle:
        <<: *lifecycle
        create: core.pool.create
        start: core.pool.await_nodes
        heal: core.pool.heal
        update: core.pool.update
        postupdate: core.pool.await_nodes
        # It is tried again until the provider has drained the pool's nodes.
        delete: { implementation: core.resource.delete, max_retries: 240 }

relationships:
  # Attaches a Volume to a Machine, and gives the volume the attribute `device`.
  slipway.relationships.attached_to:
    derived_from: cloudify.relationships.connected_to
    source_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        establish: core.volume.attach
        unlink: core.volume.detach

  # Keeps a LoadBalancer's members current as a Machine is scaled or replaced.
  slipway.relationships.balances:
    derived_from: cloudify.relationships.connected_to
    source_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        establish: core.load_balancer.create
        unlink: core.load_balancer.drop_member

  # Has a KubernetesCluster's control plane run on each instance of a Machine, also on one that is added or replaced.
  slipway.relationships.runs_on:
    derived_from: cloudify.relationships.connected_to
    source_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        establish: core.cluster.create
