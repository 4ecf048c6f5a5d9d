# shellcheck shell=bash
# Undoes control-plane.sh.
for service in renewal overlay wireguard coredns kube-{scheduler,controller-manager,apiserver} etcd; do stop "$service"; done
rm -rf /var/lib/etcd /etc/slipway/overlay
rm -rf /etc/kubernetes
