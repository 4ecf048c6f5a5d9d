{{- if and .Values.manager.enabled .Values.redis.enabled }}
{{- $part := list $ "redis" }}
{{- include "slipway.backing" (list $ "redis" 6379) }}
---
# It holds wake-up calls, none of which is missed, so it has no disk.
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "slipway.metadata" $part | nindent 2 }}
spec:
  strategy: { type: Recreate }
  selector:
    matchLabels: {{- include "slipway.selector" $part | nindent 6 }}
  template:
    metadata:
      labels: {{- include "slipway.selector" $part | nindent 8 }}
    spec:
      {{- include "slipway.pod" (list $ 999) | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: redis
          image: {{ quote .Values.redis.image }}
          command: [bash, -ec, 'exec redis-server - --save "" <<<"requirepass $STORE_PASSWORD"']
          env: {{- include "slipway.secret" (list $ "STORE_PASSWORD") | nindent 12 }}
          readinessProbe: { tcpSocket: { port: 6379 }, periodSeconds: 3 }
          {{- include "slipway.confined" list | nindent 10 }}
          resources: {{ toJson .Values.redis.resources }}
          volumeMounts: [{ name: tmp, mountPath: /tmp }]
      volumes: [{ name: tmp, emptyDir: {} }]
{{- end }}
