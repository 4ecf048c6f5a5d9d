# Outlines of the cloud types that the Cloudify Kubernetes Provider's package uses, so that it uploads and plans
# without the plugins of 2018. They are served to that package alone, which is never installed.
tosca_definitions_version: cloudify_dsl_1_5

dsl_definitions:
  - &any { required: false }
  - &properties
    additional_settings: *any
    allowed: *any
    availability_zone: *any
    aws_config: *any
    azure_config: *any
    block_project_ssh_keys: *any
    cidr_block: *any
    description: *any
    domain: *any
    external_ip: *any
    floatingip: *any
    gcp_config: *any
    image_id: *any
    instance_type: *any
    location: *any
    management_network_name: *any
    name: *any
    openstack_config: *any
    region: *any
    resource_config: *any
    resource_group_name: *any
    retry_after: *any
    rules: *any
    security_group: *any
    server: *any
    sources: *any
    startup_script: *any
    target_tags: *any
    zone: *any
  - &resource { derived_from: cloudify.nodes.Root, properties: *properties }
  - &machine { derived_from: cloudify.nodes.Compute, properties: *properties }
  - &connected { derived_from: cloudify.relationships.connected_to }
  - &contained { derived_from: cloudify.relationships.contained_in }

plugins:
  aws: { executor: central_deployment_agent, package_name: cloudify-aws-plugin }

node_types:
  cloudify.aws.nodes.ElasticIP: *resource
  cloudify.aws.nodes.Instance: *machine
  cloudify.aws.nodes.SecurityGroup: *resource
  cloudify.aws.nodes.Subnet: *resource
  cloudify.aws.nodes.VPC: *resource
  cloudify.azure.nodes.ResourceGroup: *resource
  cloudify.azure.nodes.compute.AvailabilitySet: *resource
  cloudify.azure.nodes.compute.VirtualMachine: *machine
  cloudify.azure.nodes.compute.VirtualMachineExtension: *resource
  cloudify.azure.nodes.network.IPConfiguration: *resource
  cloudify.azure.nodes.network.NetworkInterfaceCard: *resource
  cloudify.azure.nodes.network.NetworkSecurityGroup: *resource
  cloudify.azure.nodes.network.PublicIPAddress: *resource
  cloudify.azure.nodes.network.Subnet: *resource
  cloudify.azure.nodes.network.VirtualNetwork: *resource
  cloudify.azure.nodes.storage.StorageAccount: *resource
  cloudify.gcp.nodes.FirewallRule: *resource
  cloudify.gcp.nodes.Instance: *machine
  cloudify.gcp.nodes.Network: *resource
  cloudify.gcp.nodes.SubNetwork: *resource
  cloudify.openstack.nodes.FloatingIP: *resource
  cloudify.openstack.nodes.Network: *resource
  cloudify.openstack.nodes.Port: *resource
  cloudify.openstack.nodes.Router: *resource
  cloudify.openstack.nodes.SecurityGroup: *resource
  cloudify.openstack.nodes.Server: *machine
  cloudify.openstack.nodes.Subnet: *resource
  cloudify.vsphere.nodes.Server: *machine

relationships:
  cloudify.aws.relationships.instance_connected_to_elastic_ip: *connected
  cloudify.aws.relationships.instance_connected_to_security_group: *connected
  cloudify.aws.relationships.instance_connected_to_subnet: *connected
  cloudify.aws.relationships.security_group_contained_in_vpc: *contained
  cloudify.aws.relationships.subnet_contained_in_vpc: *contained
  cloudify.azure.relationships.connected_to_availability_set: *connected
  cloudify.azure.relationships.connected_to_nic: *connected
  cloudify.azure.relationships.connected_to_storage_account: *connected
  cloudify.azure.relationships.contained_in_resource_group: *contained
  cloudify.azure.relationships.contained_in_virtual_network: *contained
  cloudify.azure.relationships.ip_configuration_connected_to_public_ip: *connected
  cloudify.azure.relationships.ip_configuration_connected_to_subnet: *connected
  cloudify.azure.relationships.nic_connected_to_ip_configuration: *connected
  cloudify.azure.relationships.nic_connected_to_network_security_group: *connected
  cloudify.azure.relationships.vmx_contained_in_vm: *contained
  cloudify.gcp.relationships.contained_in_network: *contained
  cloudify.gcp.relationships.instance_connected_to_security_group: *connected
  cloudify.openstack.port_connected_to_floating_ip: *connected
  cloudify.openstack.port_connected_to_security_group: *connected
  cloudify.openstack.server_connected_to_port: *connected
  cloudify.openstack.subnet_connected_to_router: *connected
