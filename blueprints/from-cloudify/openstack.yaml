# Inputs that have kubernetes/openstack.yaml read the secrets of the Cloudify Kubernetes Provider.
cloud_settings:
  region: { get_secret: region }
  auth:
    auth_url: { string_replace: [{ get_secret: keystone_url }, /v2.0, /v3] }
    username: { get_secret: keystone_username }
    password: { get_secret: keystone_password }
    project_name: { get_secret: keystone_tenant_name }
