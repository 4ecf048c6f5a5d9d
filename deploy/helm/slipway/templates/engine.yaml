{{- if .Values.manager.enabled }}
{{- $manager := .Values.manager }}
{{- if not (or $manager.tlsSecretName $manager.behindProxy) }}
{{- fail "Passwords and secrets would cross the network in the clear. Set manager.tlsSecretName, or manager.behindProxy=true if a proxy ends TLS." }}
{{- end }}
{{- $capabilities := $manager.isolateScripts | ternary (list "CHOWN" "DAC_OVERRIDE" "FOWNER" "KILL" "SETGID" "SETUID") list }}
# It has no right in this cluster.
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "slipway.metadata" (list $ "manager") | nindent 2 }}
  annotations: {{ toJson $manager.serviceAccountAnnotations }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Service
metadata:
  {{- include "slipway.metadata" (list $ "manager") | nindent 2 }}
  annotations: {{ toJson $manager.service.annotations }}
spec:
  type: {{ $manager.service.type }}
  selector: {{- include "slipway.selector" (list $ "manager") | nindent 4 }}
  ports: [{ name: api, port: 7470, targetPort: api }]
{{- range $part := list "manager" "worker" }}
{{- $isManager := eq $part "manager" }}
{{- $hasTls := and $isManager $manager.tlsSecretName }}
---
# A home outlives its pod, since it holds the backup that is made before the store is migrated.
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "slipway.metadata" (list $ $part) | nindent 2 }}
spec:
  replicas: {{ (get $.Values $part).replicas }}
  podManagementPolicy: Parallel
  serviceName: {{ include "slipway.name" (list $ $part) | quote }}
  selector:
    matchLabels: {{- include "slipway.selector" (list $ $part) | nindent 6 }}
  template:
    metadata:
      labels: {{- include "slipway.labels" (list $ $part) | nindent 8 }}
      annotations: {{- include "slipway.scraped" $ | nindent 8 }}
    spec:
      {{- include "slipway.pod" (list $ ($manager.isolateScripts | ternary 0 65532)) | nindent 6 }}
      serviceAccountName: {{ include "slipway.name" (list $ "manager") | quote }}
      terminationGracePeriodSeconds: {{ add $manager.stopGraceSeconds 30 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "slipway.selector" (list $ $part) | nindent 14 }}
      initContainers:
      {{- if $manager.isolateScripts }}
        # Without the sticky bit, one script could swap another's folder under root's hands.
        - name: close-tmp
          image: {{ include "slipway.image" $ }}
          command: [chmod, "1777", /tmp]
          {{- include "slipway.confined" list | nindent 10 }}
          volumeMounts: [{ name: tmp, mountPath: /tmp }]
      {{- end }}
      {{- if $.Values.postgresql.enabled }}
        - name: await-store
          image: {{ include "slipway.image" $ }}
          command: [tini, --, bash, -c, 'until (: <"/dev/tcp/$0/5432") 2>/dev/null; do sleep 1; done']
          args: [{{ include "slipway.name" (list $ "postgresql") | quote }}]
          {{- include "slipway.confined" list | nindent 10 }}
      {{- end }}
      containers:
        - name: {{ $part }}
          image: {{ include "slipway.image" $ }}
          args: [{{ $isManager | ternary "serve" "worker" }}]
          env:
            {{- include "slipway.settings" $manager.settings | nindent 12 }}
            - { name: SLIPWAY_STOP_GRACE, value: {{ int $manager.stopGraceSeconds }}s }
            {{- include "slipway.secret" (list $ "SLIPWAY_SECRET_KEY") | nindent 12 }}
            {{- if or $.Values.postgresql.enabled $.Values.redis.enabled }}
            {{- include "slipway.secret" (list $ "STORE_PASSWORD") | nindent 12 }}
            {{- end }}
            {{- if $.Values.postgresql.enabled }}
            - name: SLIPWAY_DATABASE_URL
              value: postgres://slipway:$(STORE_PASSWORD)@{{ include "slipway.name" (list $ "postgresql") }}/postgres
            {{- else }}
            {{- include "slipway.secret" (list $ "SLIPWAY_DATABASE_URL") | nindent 12 }}
            {{- end }}
            {{- if $.Values.redis.enabled }}
            - name: SLIPWAY_REDIS_URL
              value: redis://:$(STORE_PASSWORD)@{{ include "slipway.name" (list $ "redis") }}
            {{- else }}
            {{- include "slipway.secret" (list $ "SLIPWAY_REDIS_URL") | nindent 12 }}
            {{- end }}
            {{- if $isManager }}
            {{- include "slipway.secret" (list $ "SLIPWAY_ADMIN_PASSWORD") | nindent 12 }}
            - { name: SLIPWAY_HOST, value: 0.0.0.0 }
            - { name: SLIPWAY_BEHIND_PROXY, value: {{ quote $manager.behindProxy }} }
            {{- end }}
            {{- if $hasTls }}
            - { name: SLIPWAY_TLS_CERT, value: /etc/slipway/tls/tls.crt }
            - { name: SLIPWAY_TLS_KEY, value: /etc/slipway/tls/tls.key }
            {{- end }}
          ports:
            - { name: metrics, containerPort: 9470 }
            {{- if $isManager }}
            - { name: api, containerPort: 7470 }
          # It serves on until every proxy has heard that it is leaving.
          lifecycle: { preStop: { sleep: { seconds: 3 } } }
            {{- end }}
          {{- include "slipway.probes" $ | nindent 10 }}
          {{- include "slipway.confined" $capabilities | nindent 10 }}
          resources: {{ toJson (get $.Values $part).resources }}
          volumeMounts:
            - { name: data, mountPath: /var/lib/slipway }
            - { name: tmp, mountPath: /tmp }
            {{- if $hasTls }}
            - { name: tls, mountPath: /etc/slipway/tls, readOnly: true }
            {{- end }}
      volumes:
        - { name: tmp, emptyDir: {} }
        {{- if $hasTls }}
        - { name: tls, secret: { secretName: {{ quote $manager.tlsSecretName }}, defaultMode: 0440 } }
        {{- end }}
  volumeClaimTemplates: {{- include "slipway.claim" $manager.storage | nindent 4 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "slipway.metadata" (list $ $part) | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "slipway.selector" (list $ $part) | nindent 6 }}
{{- end }}
{{- end }}
