{{/* The Service of PostgreSQL or Redis, for managers and workers alone. It takes (list $ PART PORT). */}}
{{- define "slipway.backing" }}
{{- $part := initial . }}
apiVersion: v1
kind: Service
metadata: {{- include "slipway.metadata" $part | nindent 2 }}
spec:
  selector: {{- include "slipway.selector" $part | nindent 4 }}
  ports: [{ port: {{ last . }} }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "slipway.metadata" $part | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "slipway.selector" $part | nindent 6 }}
  ingress:
    - ports: [{ port: {{ last . }} }]
      from:
        {{- range list "manager" "worker" }}
        - podSelector:
            matchLabels: {{- include "slipway.selector" (list (first $part) .) | nindent 14 }}
        {{- end }}
{{- end }}
