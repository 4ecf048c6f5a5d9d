image:
  # Where you pushed the image of deploy/Dockerfile. Its tag is the chart's version.
  repository: ""
  # With a digest, even a tag that is pushed again changes nothing. It wins over the tag, so change it with each upgrade.
  digest: ""
  pullSecrets: []

manager:
  # Covers the workers, PostgreSQL and Redis too.
  enabled: true
  replicas: 1
  # A Secret of yours. The chart makes none, so that no upgrade or uninstall can replace the master key. Its keys:
  # SLIPWAY_SECRET_KEY and SLIPWAY_ADMIN_PASSWORD; STORE_PASSWORD, of letters and digits, for the chart's own PostgreSQL
  # or Redis; SLIPWAY_DATABASE_URL and SLIPWAY_REDIS_URL for those of your own.
  secretName: slipway
  # Either a Secret of the type kubernetes.io/tls, or a proxy in front that ends TLS.
  tlsSecretName: ""
  behindProxy: false
  # Runs managers and workers as root, with the few capabilities that it takes to run scripts as another user.
  # Without it, whoever may upload a blueprint can read the master key.
  isolateScripts: false
  # How long running operations get to finish when a pod stops. A script that is cut short fails its execution.
  stopGraceSeconds: 10
  # More variables for managers and workers, such as SLIPWAY_EVENT_RETENTION.
  settings: {}
  # For a cloud's workload identity.
  serviceAccountAnnotations: {}
  service: { type: ClusterIP, annotations: {} }
  # For each manager's and worker's home: backups, and the binaries that it hands to machines.
  storage: { size: 5Gi, className: "" }
  resources:
    requests: { cpu: 100m, memory: 384Mi }

worker:
  replicas: 1
  resources:
    requests: { cpu: 100m, memory: 256Mi }

# One instance, with no failover.
postgresql:
  enabled: true
  image: docker.io/library/postgres:15.14-bookworm
  storage: { size: 10Gi, className: "" }
  resources:
    requests: { cpu: 100m, memory: 256Mi }

redis:
  enabled: true
  image: docker.io/library/redis:7.2.10-bookworm
  resources:
    requests: { cpu: 10m, memory: 32Mi }

provider:
  enabled: false
  replicas: 1
  # The deployment that built or attached the cluster in which this runs.
  deploymentId: ""
  managerUrl: ""
  # The PEM text to trust the manager's certificate by, unless a public authority signed it.
  managerCa: ""
  # A Secret of yours, with cfy_user, cfy_password and cfy_tenant, or else with SLIPWAY_TOKEN.
  secretName: slipway-provider
  settings: {}
  resources:
    requests: { cpu: 20m, memory: 96Mi }

# For every pod.
nodeSelector: {}
tolerations: []
