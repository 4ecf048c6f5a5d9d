# What a cluster that Slipway builds has on every cloud, beside its control plane.
imports:
  - pool.yaml

inputs:
  kubernetes_version:
    description: Such as `1.34.3`. Left out, the one that this release of Slipway is tested with. `clusters upgrade` moves it.
    type: string
    required: false
  metrics_server:
    description: Run metrics-server, which `kubectl top` and pod autoscalers need.
    type: boolean
    required: false
  oidc:
    description: "Such as `{ issuer_url: https://login.example.com, client_id: kubernetes }`."
    type: dict
    required: false
