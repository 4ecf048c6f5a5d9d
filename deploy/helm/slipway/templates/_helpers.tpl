{{/* Each of these that is about one part takes (list $ PART). */}}

{{- define "slipway.name" -}}
{{- printf "%s-%s" (first .).Release.Name (last .) -}}
{{- end }}

{{- define "slipway.selector" -}}
app.kubernetes.io/name: slipway
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "slipway.labels" -}}
{{ include "slipway.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
{{- end }}

{{- define "slipway.metadata" -}}
name: {{ include "slipway.name" . | quote }}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- include "slipway.labels" . | nindent 2 }}
{{- end }}

{{- define "slipway.image" -}}
{{- $repository := required "Set image.repository to where you pushed the image of deploy/Dockerfile." .Values.image.repository -}}
{{- if regexMatch "[:@][^/]*$" $repository }}{{ fail "image.repository takes no tag: that is the chart's version." }}{{ end -}}
{{- printf "%s:%s%s" $repository .Chart.AppVersion (empty .Values.image.digest | ternary "" (print "@" .Values.image.digest)) | quote -}}
{{- end }}

{{/* What every pod has. It takes (list $ UID). */}}
{{- define "slipway.pod" -}}
{{- $values := (first .).Values -}}
{{- $uid := last . -}}
# A Service named slipway would otherwise set SLIPWAY_PORT.
enableServiceLinks: false
imagePullSecrets: {{ toJson $values.image.pullSecrets }}
nodeSelector: {{ toJson $values.nodeSelector }}
tolerations: {{ toJson $values.tolerations }}
securityContext:
  runAsNonRoot: {{ ne $uid 0 }}
  runAsUser: {{ $uid }}
  runAsGroup: {{ $uid }}
  fsGroup: {{ $uid }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
{{- end }}

{{/* It takes the capabilities to keep. */}}
{{- define "slipway.confined" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL], add: {{ toJson . }} }
{{- end }}

{{- define "slipway.scraped" -}}
prometheus.io/scrape: "true"
prometheus.io/port: "9470"
{{- end }}

{{- define "slipway.probes" -}}
# The port opens once the store has been migrated, which may take minutes.
startupProbe: { httpGet: { path: /healthz, port: metrics }, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 900 }
livenessProbe: { httpGet: { path: /healthz, port: metrics }, periodSeconds: 20, timeoutSeconds: 10 }
readinessProbe: { httpGet: { path: /readyz, port: metrics }, periodSeconds: 5, timeoutSeconds: 5 }
{{- end }}

{{- define "slipway.settings" -}}
- { name: SLIPWAY_METRICS_PORT, value: "9470" }
{{- range $name, $value := . }}
{{- if regexMatch "^SLIPWAY_(PORT|METRICS_PORT|HOST|HOME|STOP_GRACE|BEHIND_PROXY|TLS_.*|SECRET_KEY|ADMIN_PASSWORD|.*_URL|URL)$" $name }}
{{- fail (printf "The chart sets %s itself, from its other values or from the Secret. Take it out of `settings`." $name) }}
{{- end }}
- { name: {{ quote $name }}, value: {{ kindIs "invalid" $value | ternary "" (toString $value) | replace "$" "$$" | quote }} }
{{- end }}
{{- end }}

{{/* It takes (list $ KEY). */}}
{{- define "slipway.secret" -}}
- name: {{ last . }}
  valueFrom: { secretKeyRef: { name: {{ quote (first .).Values.manager.secretName }}, key: {{ last . }} } }
{{- end }}

{{- define "slipway.claim" -}}
- metadata: { name: data }
  spec:
    accessModes: [ReadWriteOnce]
    resources: { requests: { storage: {{ quote .size }} } }
    {{- with .className }}
    storageClassName: {{ quote . }}
    {{- end }}
{{- end }}
