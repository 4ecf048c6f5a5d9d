# Inputs that have kubernetes/gcp.yaml read the secrets of the Cloudify Kubernetes Provider.
region: { get_secret: region }
cloud_settings:
  credentials:
    type: service_account
    project_id: { get_secret: project_id }
    client_email: { get_secret: client_email }
    private_key_id: { get_secret: private_key_id }
    # As it was copied from a key file, it may have \n for each line break.
    private_key: { string_replace: [{ get_secret: private_key }, '\n', "\n"] }
