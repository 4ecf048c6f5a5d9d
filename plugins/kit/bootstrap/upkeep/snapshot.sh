# shellcheck shell=bash
# Writes to standard output all that a control plane is rebuilt from: its data, and its authorities.
pki=/etc/kubernetes/pki
folder=/var/lib/slipway/snapshot
trap 'rm -rf $folder' EXIT
rm -rf $folder
mkdir -m 700 $folder

ETCDCTL_API=3 timeout 600 etcdctl --endpoints=https://127.0.0.1:2379 --cacert=$pki/etcd/ca.crt \
  --cert=$pki/etcd/healthcheck-client.crt --key=$pki/etcd/healthcheck-client.key snapshot save $folder/etcd.db >&2
tar --create --gzip --directory $folder etcd.db --directory /etc/kubernetes pki/{ca,front-proxy-ca,etcd/ca}.{crt,key} pki/sa.{key,pub}
