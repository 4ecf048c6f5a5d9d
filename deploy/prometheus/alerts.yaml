# Example rules. The first knows a process by a job whose name starts with `slipway`, or by its pod's label.
groups:
  - name: slipway
    rules:
      - alert: SlipwayProcessDown
        expr: (up{job=~"slipway.*"} or up{app_kubernetes_io_name="slipway"}) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: SlipwayNoManager
        expr: absent(slipway_store_up == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No manager reaches the store. What runs goes on, but no node, balancer or disk is made.

      - alert: SlipwayNotActing
        expr: max(slipway_acting) == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The manager changes nothing. `slipway status` says why.

      - alert: SlipwayQueueStalled
        expr: max by (lane) (slipway_queue_oldest_job_seconds) > 300
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Jobs of the lane {{ $labels.lane }} wait for a worker.

      - alert: SlipwayExecutionFailed
        expr: sum(increase(slipway_executions_ended_total{status="failed"}[15m])) > 0
        labels: { severity: info }
        annotations:
          summary: An execution has failed. `slipway executions list` shows which.

      - alert: SlipwayCloudFailing
        expr: |
          sum by (iaas) (rate(slipway_cloud_calls_total{outcome=~"transient|denied"}[10m]))
            / sum by (iaas) (rate(slipway_cloud_calls_total[10m])) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over a quarter of the calls to {{ $labels.iaas }} fail. Its credentials may have expired.

      - alert: SlipwayResourceNotRemoved
        expr: max by (kind) (slipway_resources_failing{phase="deleting"}) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: A {{ $labels.kind }} cannot be removed, and still costs money. `slipway resources list` says why.

      - alert: SlipwayDiskLost
        expr: max(slipway_resources{kind="volume", phase="lost"}) > 0
        labels: { severity: critical }
        annotations:
          summary: A disk is gone from its cloud. `slipway resources list` shows whose.

      - alert: SlipwayClusterUnserved
        expr: max by (cluster) (slipway_cluster) unless on (cluster) (slipway_provider_ledger_current == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No provider of the cluster {{ $labels.cluster }} reaches both Kubernetes and the manager.

      - alert: SlipwayProviderRestarting
        expr: sum(increase(slipway_provider_restarts_total[15m])) > 5
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: A provider keeps ending, or its cluster does not answer. The manager's log names it.

      - alert: SlipwayControllerFailing
        expr: max by (cluster, controller) (slipway_controller_failing_keys) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The controller {{ $labels.controller }} of the cluster {{ $labels.cluster }} keeps failing.

      - alert: SlipwayPodsWaiting
        expr: max by (cluster) (slipway_autoscaler_waiting_pods) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Pods of the cluster {{ $labels.cluster }} get no node. `slipway clusters status` says why.
