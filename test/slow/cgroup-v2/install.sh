# shellcheck shell=sh
# Runs in the guest: installs a cluster, runs a pod with a memory limit and a volume, and uninstalls it.
# Lines that start with "=" are for the test.
set -u
slipway() { node dist/services/cli/main.js "$@"; }
kubectl() { "$KUBECTL" --kubeconfig /root/kubeconfig "$@"; }
eventually() {
  for _ in $(seq 90); do
    "$@" && return
    sleep 20
  done
  kubectl describe nodes,pods
  tail -n 30 /root/.slipway/*.log
  find /root/.slipway -path '*/upper/var/log/*' -type f -exec tail -n 15 {} +
  exit 1
}

ip link set lo up
slipway install blueprints/kubernetes --blueprint-filename local.yaml --blueprint-id kube
echo "= install ended with $?"
slipway clusters kubeconfig kube >/root/kubeconfig || exit
eventually kubectl wait --timeout=0 --for=condition=Ready nodes --selector=slipway.io/pool
echo '= a node is Ready'

cat >/root/pod.yaml <<'END'
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: data }
spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 32Mi } } }
---
apiVersion: v1
kind: Pod
metadata: { name: limited }
spec:
  volumes: [{ name: data, persistentVolumeClaim: { claimName: data } }]
  containers:
    - name: main
      image: slipway.local/busybox:1
      command: [sleep, 1d]
      resources: { limits: { memory: 64Mi } }
      volumeMounts: [{ name: data, mountPath: /data }]
END
eventually kubectl apply --validate=false -f /root/pod.yaml
eventually kubectl wait --timeout=0 --for=condition=Ready pod/limited
# shellcheck disable=SC2016
kubectl exec limited -- sh -c '
  echo "= memory.max is $(cat /sys/fs/cgroup/memory.max)"
  echo kept >/data/file && sync && echo "= $(cat /data/file) on $(grep -o " /data [a-z0-9]*" /proc/mounts | cut -d" " -f3)"'

slipway uninstall kube -p delete_volumes=true
echo "= uninstall ended with $?"
slipway stop
echo "= left: $(find /sys/fs/cgroup -name 'slipway-*')$(losetup)"
