# The plugins of Cloudify that need no wagon: fabric, diamond, and part of utilities. It is served for an import of
# one of them that cannot be resolved otherwise.
tosca_definitions_version: cloudify_dsl_1_5

dsl_definitions:
  - &optional { required: false }
  - &empty { default: {} }
  - &off { type: boolean, default: false }

plugins:
  fabric: { executor: central_deployment_agent, package_name: cloudify-fabric-plugin }
  diamond: { executor: host_agent, package_name: cloudify-diamond-plugin }
  cfy_util: &utilities { executor: central_deployment_agent, package_name: cloudify-utilities-plugin }
  keys: *utilities
  cloudinit: *utilities

node_types:
  cloudify.nodes.keys.RSAKey:
    derived_from: cloudify.nodes.Root
    properties:
      resource_config: *empty
      use_secret_store: { type: boolean, default: true }
      use_secrets_if_exist: *off
      key_name: *optional
    interfaces:
      cloudify.interfaces.lifecycle:
        create: keys.cloudify_ssh_key.operations.create
        delete: keys.cloudify_ssh_key.operations.delete

  cloudify.keys.nodes.RSAKey: { derived_from: cloudify.nodes.keys.RSAKey }

  cloudify.nodes.CloudInit.CloudConfig:
    derived_from: cloudify.nodes.Root
    properties:
      header: { default: "#cloud-config" }
      encode_base64: *off
      resource_config: *empty
    interfaces:
      cloudify.interfaces.lifecycle:
        create: &render cloudinit.cloudify_cloudinit.tasks.update
        configure: *render
        start: *render
        delete: cloudinit.cloudify_cloudinit.tasks.delete

  cloudify.nodes.DeploymentProxy:
    derived_from: cloudify.nodes.Root
    properties:
      resource_config: *empty
      client: *empty
      plugins: { default: [] }
      secrets: *empty
    interfaces:
      cloudify.interfaces.lifecycle:
        create: cfy_util.cloudify_deployment_proxy.tasks.upload_blueprint
        configure: cfy_util.cloudify_deployment_proxy.tasks.create_deployment
        start: cfy_util.cloudify_deployment_proxy.tasks.execute_start
        stop:
          implementation: cfy_util.cloudify_deployment_proxy.tasks.execute_start
          inputs:
            workflow_id: { default: uninstall }
        delete: cfy_util.cloudify_deployment_proxy.tasks.delete_deployment

  cloudify.nodes.NodeInstanceProxy: { derived_from: cloudify.nodes.DeploymentProxy }
