# shellcheck shell=bash disable=SC2154
# Has a control plane's machine renew its own certificates, so that they outlast any absence of the manager.
etc=/etc/kubernetes

is_due() {
  local conf
  openssl x509 -noout -checkend $((LIFETIME / 3)) -in $etc/pki/apiserver.crt >/dev/null || return 0
  conf=$(sed -n 's/.*client-certificate-data: //p' $etc/provider.conf | base64 --decode)
  openssl x509 -noout -checkend $((LIFETIME / 3)) <<<"$conf" >/dev/null || return 0
  # It was made for a longer life than is asked for now.
  openssl x509 -noout -checkend $((LIFETIME + 600)) <<<"$conf" >/dev/null
}

kubeconfig_of() { kubeadm kubeconfig user --config $etc/kubeadm.yaml --client-name "$1" --validity-period "${LIFETIME}s"; }

renew() {
  local made service
  exec 9>/run/slipway-bootstrap.lock
  flock 9
  [ -e $etc/started ] && { [ -e $etc/renewing ] || is_due; } || return 0
  touch $etc/renewing
  kubeadm certs renew all --config $etc/kubeadm.yaml >/dev/null
  for service in dns provider; do
    made=$(kubeconfig_of "slipway-$service")
    put "$etc/$service.conf" 600 <<<"$made"
  done
  if [ -e /etc/slipway/overlay/credential.pem ]; then
    made=$(kubeconfig_of slipway-overlay)
    sed -En 's/.*client-(certificate|key)-data: //p' <<<"$made" | base64 --decode | put /etc/slipway/overlay/credential.pem 600
  fi
  sync --file-system $etc
  # etcd reads its own for each connection.
  restart kube-apiserver
  await kube-apiserver listens 127.0.0.1 6443
  for service in kube-controller-manager kube-scheduler coredns; do restart "$service"; done
  rm $etc/renewing
}

put $etc/renew 755 <<END
#!/bin/bash
set -euo pipefail
PATH=$PATH etc=$etc LIFETIME=$LIFETIME
$(declare -f die has_systemd put restart last_words await listens is_due kubeconfig_of renew)
renew
END

# At uneven times, so that the machines of one control plane do not restart together.
most=$((LIFETIME / 20 < 3600 ? LIFETIME / 20 : 3600))
# It waits for a pipe that stays silent, since a `sleep` would outlive the service.
loop="exec 8<> <(:); while :; do read -ru 8 -t \$((RANDOM % $most + 1)); $etc/renew; done"
grep -qsF "RANDOM % $most " /etc/slipway/services/renewal/run || start renewal bash -c "$loop"
flock --unlock 9
$etc/renew
