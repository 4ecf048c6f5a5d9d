# Inputs that have kubernetes/vsphere.yaml read the secrets of the Cloudify Kubernetes Provider.
# Give datacenter, cluster, datastore, port_group and network_cidr as well.
cloud_settings:
  url: { get_secret: vcenter_ip }
  username: { get_secret: vcenter_user }
  password: { get_secret: vcenter_password }
