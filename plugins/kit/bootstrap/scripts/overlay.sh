# shellcheck shell=bash disable=SC2154
# Puts a machine on the cluster's WireGuard overlay. The sender calls one of these functions.
folder=/etc/slipway/overlay
etc=/etc/kubernetes

# The private half never leaves the machine.
print_public_key() {
  install_missing wg=wireguard-tools ip=iproute2 >&2
  if [ ! -s $folder/key ]; then
    wg genkey | put $folder/key 600
    sync $folder/key $folder
  fi
  wg pubkey <$folder/key
}

# A worker has its kubelet's credential. A control plane has none, and makes one.
credential() {
  if [ ! -e $etc/kubeadm.yaml ]; then
    echo /var/lib/kubelet/pki/kubelet-client-current.pem
    return
  fi
  kubeadm kubeconfig user --config $etc/kubeadm.yaml --client-name slipway-overlay --validity-period 87600h |
    sed -En 's/.*client-(certificate|key)-data: //p' | base64 --decode | put $folder/credential.pem 600
  echo $folder/credential.pem
}

start_overlay() {
  local credential
  [ ! -e $folder/started ] || return 0
  credential=$(credential)
  put $folder/ca.crt <<<"$CA_CERTIFICATE"
  put $folder/members.json <<<"$MEMBERS"
  if ! ip link show slipway >/dev/null 2>&1 && ! ip link add slipway type wireguard 2>/dev/null; then
    # The kernel has none.
    install_missing wireguard-go=wireguard-go
    start wireguard wireguard-go --foreground slipway
    await wireguard wg show slipway
  fi
  start overlay node /opt/slipway/agent.cjs overlay --machine "$MACHINE" --folder $folder --pod-cidr "$POD_CIDR" \
    --port "$PORT" --mtu "$POD_MTU" --api "$ENDPOINT" --api-ca $folder/ca.crt --credential "$credential"
  await overlay is_routed
  touch $folder/started
}

is_routed() { [ -n "$(ip -4 route show dev slipway)" ]; }
