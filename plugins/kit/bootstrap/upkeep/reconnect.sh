# shellcheck shell=bash disable=SC2154
# Has a node forget what it knew of a control plane that has been put back to an earlier time.
# A watch from a later revision than the server's would never hear anything again.
conf=/etc/kubernetes/kubelet.conf
services=/etc/slipway/services
[ -e /etc/kubernetes/joined ] || exit 0

former=$(sed -n 's/^ *server: //p' $conf)
[ "$former" = "$ENDPOINT" ] || sed -i "s|$former|$ENDPOINT|" $services/*/run $conf
rm -f /etc/slipway/overlay/started

if $IS_FORGOTTEN; then
  # Its Node gets another range of pod addresses, and containerd writes the file for that only when there is none.
  rm -f /etc/cni/net.d/10-containerd-net.conflist
  restart containerd
fi
for service in kubelet kube-proxy agent; do [ ! -d "$services/$service" ] || restart "$service"; done

# The kubelet ends the pods that the cluster no longer has. Their disks must be idle before anyone detaches them.
is_idle() { ! findmnt --source "$1"; }
for device in $STRAY_DEVICES; do await kubelet is_idle "$device"; done
