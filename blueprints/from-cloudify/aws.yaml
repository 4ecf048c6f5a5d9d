# Inputs that have kubernetes/aws.yaml read the secrets of the Cloudify Kubernetes Provider. The key's are the same.
region: { get_secret: ec2_region_name }
