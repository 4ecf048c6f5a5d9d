# Cloudify's base types, served for `cloudify/types/types.yaml` and for the types.yaml URL of every Cloudify version.
# One file covers them all: it has the types and properties of every release, with the defaults of the last.
# An operation that Cloudify declares without an implementation is not listed, since a template may map any name.
tosca_definitions_version: cloudify_dsl_1_5

dsl_definitions:
  - &text { type: string, required: false }
  - &number { type: integer, required: false }
  - &flag { type: boolean, required: false }
  - &items { type: list, required: false }
  - &table { type: dict, required: false }
  - &untyped { required: false }
  - &off { type: boolean, default: false }
  - &on { type: boolean, default: true }
  - &empty { type: dict, default: {} }

plugins:
  default_workflows: &on_manager { executor: central_deployment_agent, install: false }
  cfy_extensions: *on_manager
  agent: *on_manager
  agent_installer: *on_manager
  windows_agent_installer: *on_manager
  script: &on_host { executor: host_agent, install: false }
  plugin_installer: *on_host
  windows_plugin_installer: *on_host

data_types:
  cloudify.datatypes.AgentConfig:
    description: How Cloudify reached a host, and ran its agent there.
    properties:
      install_method: { type: string }
      network: *text
      user: *text
      key: *text
      password: *text
      port: *number
      service_name: *text
      process_management: *untyped
      min_workers: *number
      max_workers: *number
      heartbeat: *untyped
      disable_requiretty: *flag
      env: *untyped
      extra: *untyped
      executable_temp_path: *text
      log_level: *text
      log_max_bytes: *number
      log_max_history: *number

  cloudify.datatypes.RemoteCloudifyManagerClient:
    description: Another manager. Left empty, it means this one.
    properties:
      host: *text
      port: *number
      protocol: *text
      api_version: *text
      headers: *table
      query_params: *table
      cert: *text
      trust_all: *flag
      username: *text
      password: *text
      token: *text
      tenant: *text

  cloudify.datatypes.Blueprint:
    properties:
      id: { type: blueprint_id, required: false }
      external_resource: *off
      blueprint_archive: { type: string, default: "" }
      main_file_name: { type: string, default: blueprint.yaml }
      labels: *items

  cloudify.datatypes.ComponentDeployment:
    properties:
      id: { type: deployment_id, required: false }
      external_resource: *off
      inputs: *empty
      logs: *flag
      auto_inc_suffix: *flag
      labels: *items

  cloudify.datatypes.Component:
    properties:
      blueprint: { type: cloudify.datatypes.Blueprint }
      deployment: { type: cloudify.datatypes.ComponentDeployment }
      executions_start_args: *empty

  cloudify.datatypes.SharedResourceDeployment:
    properties:
      id: { type: deployment_id }

  cloudify.datatypes.SharedResource:
    properties:
      deployment: { type: cloudify.datatypes.SharedResourceDeployment }

node_types:
  cloudify.nodes.Root:
    properties:
      use_external_resource:
        description: The resource exists already. Its plugin adopts it, and required properties may be left out.
        type: boolean
        default: false
      resource_id:
        description: The name or id of the resource.
        required: false

  # Types that only say what a node is.
  cloudify.nodes.Tier: &marker { derived_from: cloudify.nodes.Root }
  cloudify.nodes.Volume: *marker
  cloudify.nodes.ObjectStorage: *marker
  cloudify.nodes.Network: *marker
  cloudify.nodes.Subnet: *marker
  cloudify.nodes.Port: *marker
  cloudify.nodes.Router: *marker
  cloudify.nodes.LoadBalancer: *marker
  cloudify.nodes.VirtualIP: *marker
  cloudify.nodes.SecurityGroup: *marker
  cloudify.nodes.Database: *marker
  cloudify.nodes.ApplicationModule: *marker
  cloudify.nodes.SoftwareComponent: *marker
  cloudify.nodes.DBMS: &software { derived_from: cloudify.nodes.SoftwareComponent }
  cloudify.nodes.ApplicationServer: *software
  cloudify.nodes.MessageBusServer: *software
  cloudify.nodes.Container: { derived_from: cloudify.nodes.Compute }
  cloudify.nodes.ServiceComponent: { derived_from: cloudify.nodes.Component }

  cloudify.nodes.WebServer:
    derived_from: cloudify.nodes.SoftwareComponent
    properties:
      port: { default: 80 }

  cloudify.nodes.CloudifyManager:
    derived_from: cloudify.nodes.SoftwareComponent
    properties:
      cloudify_packages: {}
      cloudify:
        default:
          resources_prefix: ""
          cloudify_agent: { user: ubuntu, remote_execution_port: 22, min_workers: 2, max_workers: 5 }
          workflows: { task_retries: -1, task_retry_interval: 30 }
          policy_engine: { start_timeout: 30 }

  cloudify.nodes.Compute:
    derived_from: cloudify.nodes.Root
    properties:
      ip: { default: "" }
      os_family: { default: linux }
      agent_config:
        type: cloudify.datatypes.AgentConfig
        default: { install_method: remote, port: 22, network: default }
      # What agent_config replaced.
      install_agent: { default: "" }
      cloudify_agent: { default: {} }
    interfaces:
      cloudify.interfaces.cloudify_agent:
        create: agent.cloudify_agent.installer.operations.create
        configure: agent.cloudify_agent.installer.operations.configure
        start: agent.cloudify_agent.installer.operations.start
        stop: agent.cloudify_agent.installer.operations.stop
        restart: agent.cloudify_agent.installer.operations.restart
        delete: agent.cloudify_agent.installer.operations.delete
        stop_amqp: { executor: host_agent, implementation: agent.cloudify_agent.operations.stop }
        restart_amqp: { executor: host_agent, implementation: agent.cloudify_agent.operations.restart }
        install_plugins: { executor: host_agent, implementation: agent.cloudify_agent.operations.install_plugins }
        uninstall_plugins: { executor: host_agent, implementation: agent.cloudify_agent.operations.uninstall_plugins }
        create_amqp:
          implementation: agent.cloudify_agent.operations.create_agent_amqp
          inputs:
            install_agent_timeout: { default: 300 }
            manager_ip: { default: "" }
            manager_certificate: { default: "" }
            stop_old_agent: { default: false }
        validate_amqp:
          implementation: agent.cloudify_agent.operations.validate_agent_amqp
          inputs:
            validate_agent_timeout: { default: 20 }

  cloudify.nodes.FileSystem:
    derived_from: cloudify.nodes.Root
    properties:
      fs_type: { type: string }
      fs_mount_path: { type: string }
      partition_type: { type: integer, default: 83 }
    interfaces:
      cloudify.interfaces.lifecycle:
        configure:
          implementation: script.script_runner.tasks.run
          inputs:
            script_path: { default: "file:///opt/manager/resources/cloudify/fs/mkfs.sh" }

  cloudify.nodes.Blueprint:
    derived_from: cloudify.nodes.Root
    properties:
      resource_config: { type: cloudify.datatypes.Blueprint }
      client: &client { type: cloudify.datatypes.RemoteCloudifyManagerClient }
      plugins: *empty
      secrets: *empty
    interfaces:
      cloudify.interfaces.lifecycle:
        create: cfy_extensions.cloudify_types.blueprint.upload
        delete: cfy_extensions.cloudify_types.blueprint.delete

  # A deployment that this one makes and owns.
  cloudify.nodes.Component:
    derived_from: cloudify.nodes.Root
    properties:
      resource_config: { type: cloudify.datatypes.Component }
      client: *client
      plugins: *empty
      secrets: *empty
    interfaces:
      cloudify.interfaces.lifecycle:
        create: cfy_extensions.cloudify_types.component.upload_blueprint
        configure: cfy_extensions.cloudify_types.component.create
        start:
          implementation: cfy_extensions.cloudify_types.component.execute_start
          inputs:
            workflow_id: { type: string, default: install }
            timeout: { type: integer, default: 1800 }
            interval: { type: integer, default: 1 }
        stop:
          implementation: cfy_extensions.cloudify_types.component.execute_start
          inputs:
            workflow_id: { default: uninstall }
            resource_config:
              default:
                blueprint: { get_property: [SELF, resource_config, blueprint] }
                deployment: { get_property: [SELF, resource_config, deployment] }
                executions_start_args: { allow_custom_parameters: true }
        delete: cfy_extensions.cloudify_types.component.delete
        update: cfy_extensions.cloudify_types.component.update
        heal: cfy_extensions.cloudify_types.component.heal
        refresh: cfy_extensions.cloudify_types.component.refresh
        check_drift: cfy_extensions.cloudify_types.component.check_drift
      cloudify.interfaces.validation:
        check_status: cfy_extensions.cloudify_types.component.check_status

  # A deployment that this one only uses.
  cloudify.nodes.SharedResource:
    derived_from: cloudify.nodes.Root
    properties:
      resource_config: { type: cloudify.datatypes.SharedResource }
      client: *client
    interfaces:
      cloudify.interfaces.lifecycle:
        create: cfy_extensions.cloudify_types.shared_resource.connect_deployment
        delete: cfy_extensions.cloudify_types.shared_resource.disconnect_deployment
        refresh: cfy_extensions.cloudify_types.shared_resource.refresh
        check_drift: cfy_extensions.cloudify_types.shared_resource.check_drift
      cloudify.interfaces.validation:
        check_status: cfy_extensions.cloudify_types.shared_resource.check_status

  cloudify.nodes.PasswordSecret:
    derived_from: cloudify.nodes.Root
    properties:
      secret_name: *text
      use_secret_if_exists: *off
      length: { type: integer, default: 8 }
      uppercase: &at_least { type: integer, default: 0 }
      lowercase: *at_least
      digits: *at_least
      symbols: *at_least
    interfaces:
      cloudify.interfaces.lifecycle:
        create: cfy_extensions.cloudify_types.password_secret.create
        delete: cfy_extensions.cloudify_types.password_secret.delete
      cloudify.interfaces.validation:
        create: cfy_extensions.cloudify_types.password_secret.creation_validation

relationships:
  cloudify.relationships.depends_on:
    properties:
      connection_type:
        description: all_to_all joins every source to every target; all_to_one joins them all to the same one.
        default: all_to_all

  cloudify.relationships.connected_to: { derived_from: cloudify.relationships.depends_on }
  cloudify.relationships.contained_in: { derived_from: cloudify.relationships.depends_on }

  cloudify.relationships.depends_on_lifecycle_operation:
    derived_from: cloudify.relationships.depends_on
    properties:
      operation:
        description: The one operation of the target that the source waits for.
        type: string

  cloudify.relationships.depends_on_shared_resource:
    derived_from: cloudify.relationships.depends_on
    target_interfaces: &runs_workflow
      cloudify.interfaces.relationship_lifecycle:
        establish: &run_workflow
          implementation: cfy_extensions.cloudify_types.shared_resource.execute_workflow
          inputs:
            workflow_id: { type: string }
            parameters: *empty
            timeout: { type: integer, default: 10 }
        unlink: *run_workflow

  cloudify.relationships.connected_to_shared_resource:
    derived_from: cloudify.relationships.connected_to
    target_interfaces: *runs_workflow

  cloudify.relationships.file_system_depends_on_volume:
    derived_from: cloudify.relationships.depends_on
    source_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        preconfigure:
          implementation: script.script_runner.tasks.run
          inputs:
            script_path: { default: "file:///opt/manager/resources/cloudify/fs/fdisk.sh" }
            device_name: { default: { get_attribute: [TARGET, device_name] } }

  cloudify.relationships.file_system_contained_in_compute:
    derived_from: cloudify.relationships.contained_in
    source_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        establish:
          implementation: script.script_runner.tasks.run
          inputs:
            script_path: { default: "file:///opt/manager/resources/cloudify/fs/mount.sh" }
        unlink:
          implementation: script.script_runner.tasks.run
          inputs:
            script_path: { default: "file:///opt/manager/resources/cloudify/fs/unmount.sh" }

workflows:
  install:
    mapping: default_workflows.cloudify.plugins.workflows.install
    availability_rules: &not_all_started { node_instances_active: [none, partial] }
    parameters: &filters
      type_names: { type: list, item_type: node_type, default: [] }
      node_ids: &node_ids { type: list, item_type: node_id, default: [] }
      node_instance_ids: &instance_ids { type: list, item_type: node_instance, default: [] }

  uninstall:
    mapping: default_workflows.cloudify.plugins.workflows.uninstall
    availability_rules: &some_started { node_instances_active: [all, partial] }
    parameters:
      <<: *filters
      ignore_failure: *off
      recursive: *off
      delete_volumes:
        description: Also delete the disks that a cluster's claims are bound to. This one is Slipway's own.
        type: boolean
        default: false

  reinstall:
    mapping: default_workflows.cloudify.plugins.workflows.reinstall
    availability_rules: *some_started
    parameters: { <<: *filters, ignore_failure: *off }

  rollback:
    mapping: default_workflows.cloudify.plugins.workflows.rollback
    availability_rules: *some_started
    parameters: { <<: *filters, full_rollback: *off }

  start:
    mapping: default_workflows.cloudify.plugins.workflows.start
    availability_rules: *not_all_started
    parameters: &one_operation { <<: *filters, operation_parms: *empty, run_by_dependency_order: *on }

  stop:
    mapping: default_workflows.cloudify.plugins.workflows.stop
    availability_rules: *some_started
    parameters: *one_operation

  pull:
    mapping: default_workflows.cloudify.plugins.workflows.pull
    availability_rules: *some_started
    parameters: *one_operation

  restart:
    mapping: default_workflows.cloudify.plugins.workflows.restart
    availability_rules: *some_started
    parameters: { <<: *filters, stop_parms: *empty, start_parms: *empty, run_by_dependency_order: *on }

  check_status:
    mapping: default_workflows.cloudify.plugins.workflows.check_status
    availability_rules: *some_started
    parameters: { <<: *filters, run_by_dependency_order: *off }

  check_drift:
    mapping: default_workflows.cloudify.plugins.workflows.check_drift
    availability_rules: *some_started
    parameters: { <<: *filters, run_by_dependency_order: *on }

  execute_operation:
    mapping: default_workflows.cloudify.plugins.workflows.execute_operation
    parameters:
      <<: *filters
      operation: { type: operation_name }
      operation_kwargs: *empty
      allow_kwargs_override: { type: boolean, default: null }
      run_by_dependency_order: *off

  heal:
    mapping: default_workflows.cloudify.plugins.workflows.auto_heal_reinstall_node_subgraph
    availability_rules: *some_started
    parameters:
      node_instance_id: { type: node_instance, required: false }
      diagnose_value: { default: Not provided }
      check_status: *on
      allow_reinstall: *on
      force_reinstall: *off
      ignore_failure: *on

  scale:
    mapping: default_workflows.cloudify.plugins.workflows.scale_entity
    availability_rules: *some_started
    parameters:
      scalable_entity_name: { description: A node or a scaling group. }
      delta: { type: integer, default: 1 }
      scale_compute: *off
      include_instances: { default: null }
      exclude_instances: { default: null }
      ignore_failure: *off
      rollback_if_failed: *on
      abort_started: *off

  validate_agents:
    mapping: default_workflows.cloudify.plugins.workflows.validate_agents
    availability_rules: &has_hosts { <<: *some_started, node_types_required: [cloudify.nodes.Compute] }
    parameters: &agents { node_ids: *node_ids, node_instance_ids: *instance_ids, install_methods: { default: null } }

  install_new_agents:
    mapping: default_workflows.cloudify.plugins.workflows.install_new_agents
    availability_rules: *has_hosts
    parameters:
      <<: *agents
      validate: *on
      install: *on
      install_agent_timeout: { default: 300 }
      install_script: { default: "" }
      manager_ip: { default: "" }
      manager_certificate: { default: "" }
      stop_old_agent: *off

# Monitoring policies are checked and stored, and nothing runs them.
policy_types:
  cloudify.policies.types.host_failure:
    source: file:///opt/manager/resources/cloudify/policies/host_failure.clj
    properties: &monitor
      service: { default: [service] }
      policy_operates_on_group: { default: false }
      is_node_started_before_workflow: { default: true }
      interval_between_workflows: { default: 300 }

  cloudify.policies.types.threshold:
    source: file:///opt/manager/resources/cloudify/policies/threshold.clj
    properties: &threshold
      <<: *monitor
      service: { default: service }
      metric: *untyped
      threshold: {}
      upper_bound: { default: true }
      stability_time: { default: 0 }

  cloudify.policies.types.ewma_stabilized:
    source: file:///opt/manager/resources/cloudify/policies/ewma_stabilized.clj
    properties: { <<: *threshold, ewma_timeless_r: { default: 0.5 } }

policy_triggers:
  cloudify.policies.triggers.execute_workflow:
    source: file:///opt/manager/resources/cloudify/triggers/execute_workflow.clj
    parameters:
      workflow: {}
      workflow_parameters: { default: {} }
      force: { default: false }
      allow_custom_parameters: { default: false }
      socket_timeout: { default: 1000 }
      conn_timeout: { default: 1000 }
