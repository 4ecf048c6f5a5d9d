{{- if .Values.provider.enabled }}
{{- $provider := .Values.provider }}
{{- $part := list $ "provider" }}
{{- $name := include "slipway.name" $part }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "slipway.metadata" $part | nindent 2 }}
{{- range $kind, $rules := .Files.Get "provider-rules.json" | fromJson }}
{{- $role := printf "%s:%s" $.Release.Namespace $name }}
{{- $metadata := dict "name" $role "labels" (include "slipway.labels" $part | fromYaml) }}
{{- if eq $kind "Role" }}{{ $_ := set $metadata "namespace" "kube-system" }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{ toJson $metadata }}
rules: {{- toYaml $rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{ toJson $metadata }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ quote $role }} }
subjects: [{ kind: ServiceAccount, name: {{ quote $name }}, namespace: {{ quote $.Release.Namespace }} }]
{{- end }}
{{- with $provider.managerCa }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "slipway.metadata" $part | nindent 2 }}
data: { ca.crt: {{ quote . }} }
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "slipway.metadata" $part | nindent 2 }}
spec:
  replicas: {{ $provider.replicas }}
  selector:
    matchLabels: {{- include "slipway.selector" $part | nindent 6 }}
  template:
    metadata:
      labels: {{- include "slipway.labels" $part | nindent 8 }}
      annotations:
        {{- include "slipway.scraped" $ | nindent 8 }}
        slipway.io/manager-ca: {{ sha256sum $provider.managerCa | quote }}
    spec:
      {{- include "slipway.pod" (list $ 65532) | nindent 6 }}
      serviceAccountName: {{ quote $name }}
      priorityClassName: system-cluster-critical
      containers:
        - name: provider
          image: {{ include "slipway.image" $ }}
          args: [provider, --deployment-id, {{ required "Set provider.deploymentId to the id of this cluster's deployment." $provider.deploymentId | quote }}]
          envFrom: [{ secretRef: { name: {{ quote $provider.secretName }} } }]
          env:
            {{- include "slipway.settings" $provider.settings | nindent 12 }}
            - { name: SLIPWAY_URL, value: {{ required "Set provider.managerUrl to the manager's URL, as a pod reaches it." $provider.managerUrl | quote }} }
            {{- if $provider.managerCa }}
            - { name: SLIPWAY_CA_CERT, value: /etc/slipway/ca.crt }
            {{- end }}
          ports: [{ name: metrics, containerPort: 9470 }]
          {{- include "slipway.probes" $ | nindent 10 }}
          {{- include "slipway.confined" list | nindent 10 }}
          resources: {{ toJson $provider.resources }}
          {{- if $provider.managerCa }}
          volumeMounts: [{ name: ca, mountPath: /etc/slipway, readOnly: true }]
      volumes: [{ name: ca, configMap: { name: {{ quote $name }} } }]
          {{- end }}
{{- end }}
