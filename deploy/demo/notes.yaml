# Each time that the pod starts, it adds a line to a file on its disk.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: notes }
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: 64Mi } }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: notes }
spec:
  selector: { matchLabels: { app: notes } }
  template:
    metadata: { labels: { app: notes } }
    spec:
      terminationGracePeriodSeconds: 1
      volumes: [{ name: data, persistentVolumeClaim: { claimName: notes } }]
      containers:
        - name: notes
          image: slipway.local/busybox:1
          command: [sh, -c, 'echo "written on $NODE" >>/data/notes && exec sleep infinity']
          env: [{ name: NODE, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }]
          volumeMounts: [{ name: data, mountPath: /data }]
