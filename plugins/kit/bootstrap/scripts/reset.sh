# shellcheck shell=bash
# Undoes control-plane.sh.
for service in coredns kube-{scheduler,controller-manager,apiserver} etcd; do stop "$service"; done
rm -rf /var/lib/etcd
rm -rf /etc/kubernetes
