# Inputs that have kubernetes/azure.yaml read the secrets of the Cloudify Kubernetes Provider.
location: { get_secret: location }
cloud_settings:
  subscription_id: { get_secret: subscription_id }
  credentials:
    tenant_id: { get_secret: tenant_id }
    client_id: { get_secret: client_id }
    client_secret: { get_secret: client_secret }
