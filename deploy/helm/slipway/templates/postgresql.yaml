{{- if and .Values.manager.enabled .Values.postgresql.enabled }}
{{- $part := list $ "postgresql" }}
{{- include "slipway.backing" (list $ "postgresql" 5432) }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "slipway.metadata" $part | nindent 2 }}
spec:
  serviceName: {{ include "slipway.name" $part | quote }}
  selector:
    matchLabels: {{- include "slipway.selector" $part | nindent 6 }}
  template:
    metadata:
      # Without Slipway's version, so that an upgrade of Slipway does not restart it.
      labels: {{- include "slipway.selector" $part | nindent 8 }}
    spec:
      {{- include "slipway.pod" (list $ 999) | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: postgresql
          image: {{ quote .Values.postgresql.image }}
          command: [bash, -ec]
          args:
            - |
              if [ ! -d "$PGDATA" ]; then
                rm -rf "$PGDATA.new"
                initdb "$PGDATA.new" --username slipway --pwfile <(echo "$STORE_PASSWORD") --auth scram-sha-256 \
                  --encoding UTF8 --no-locale --data-checksums
                echo 'host all all all scram-sha-256' >>"$PGDATA.new/pg_hba.conf"
                mv "$PGDATA.new" "$PGDATA"
              fi
              chmod 700 "$PGDATA"
              exec postgres -h '*' -k /tmp
          env:
            - { name: PGDATA, value: /var/lib/postgresql/data/store }
            {{- include "slipway.secret" (list $ "STORE_PASSWORD") | nindent 12 }}
          readinessProbe:
            exec: { command: [pg_isready, --host, 127.0.0.1, --username, slipway, --dbname, postgres] }
            periodSeconds: 3
            timeoutSeconds: 5
          # On SIGTERM it would wait for its clients.
          lifecycle: { preStop: { exec: { command: [pg_ctl, stop, --mode, fast, --no-wait] } } }
          {{- include "slipway.confined" list | nindent 10 }}
          resources: {{ toJson .Values.postgresql.resources }}
          volumeMounts:
            - { name: data, mountPath: /var/lib/postgresql/data }
            - { name: tmp, mountPath: /tmp }
      volumes: [{ name: tmp, emptyDir: {} }]
  volumeClaimTemplates: {{- include "slipway.claim" .Values.postgresql.storage | nindent 4 }}
{{- end }}
