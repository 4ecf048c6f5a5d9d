# shellcheck shell=bash disable=SC2154
# Runs the control plane as plain services, so that it needs neither a kubelet nor a registry.
# $SEED is the address of a machine whose control plane this one is to join. The first has none.
# $SNAPSHOT is an archive that the first starts from, when it is not to start empty.
etc=/etc/kubernetes
pki=$etc/pki
peer_url=https://$ADDRESS:2380

kubeadm_config() {
  cat <<END
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: { advertiseAddress: "$ADDRESS" }
nodeRegistration: { criSocket: "unix:///run/containerd/containerd.sock" }
# kubeadm insists on one token. Each node gets its own instead.
bootstrapTokens: [{ ttl: 1s }]
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: "$KUBERNETES_VERSION"
encryptionAlgorithm: ECDSA-P256
certificateValidityPeriod: ${LIFETIME}s
apiServer: { certSANs: ["$PUBLIC_ADDRESS", "$NODES_ADDRESS"] }
networking: { podSubnet: "$POD_CIDR", serviceSubnet: "$SERVICE_CIDR", dnsDomain: "$DNS_DOMAIN" }
END
}

make_keys() {
  local user
  rm -rf $etc
  kubeadm_config | put $etc/kubeadm.yaml
  [ -z "$SEED" ] || base64 --decode <<<"$AUTHORITIES" | tar --extract --directory $etc
  [ -z "$SNAPSHOT" ] || tar --extract --file "$SNAPSHOT" --directory $etc pki
  kubeadm init phase certs all --config $etc/kubeadm.yaml
  kubeadm init phase kubeconfig all --config $etc/kubeadm.yaml
  for user in provider dns; do
    kubeadm kubeconfig user --config $etc/kubeadm.yaml --client-name "slipway-$user" --validity-period "${LIFETIME}s" |
      put "$etc/$user.conf" 600
  done
  sync --file-system $etc
  put $etc/cluster <<<"$CLUSTER"
}

# A load balancer that is replaced has another address, which the API server's certificate must name.
certify_api() {
  [ "$(kubeadm_config)" != "$(cat $etc/kubeadm.yaml)" ] || return 0
  kubeadm_config >$etc/kubeadm.next.yaml
  rm -f $pki/apiserver.{crt,key}
  kubeadm init phase certs apiserver --config $etc/kubeadm.next.yaml
  mv $etc/kubeadm.next.yaml $etc/kubeadm.yaml
}

# Asks a member that stands: the seed, or else this machine's.
ask_etcd() {
  ETCDCTL_API=3 etcdctl --endpoints="https://${SEED:-127.0.0.1}:2379" --cacert=$pki/etcd/ca.crt \
    --cert=$pki/etcd/healthcheck-client.crt --key=$pki/etcd/healthcheck-client.key "$@"
}

# Lines of: id, status, name (none until it has started), peer URL, client URL, whether it is a learner.
members() { ask_etcd member list | tr -d ' '; }
own_membership() { members | grep -F ",$peer_url,"; }

# As a learner, so that a machine which fails to join costs the others no quorum.
enrol() { own_membership || ask_etcd member add "$MEMBER" --learner --peer-urls="$peer_url"; }

get_vote() {
  local membership
  membership=$(own_membership) || return
  [[ $membership = *,false ]] || ask_etcd member promote "${membership%%,*}"
}

# A new machine may have the address of the one that it replaces, so a member that has a name is known by that.
drop_former_members() {
  local listed id name url
  listed=$(members) || return
  while IFS=, read -r id _ name url _; do
    [[ " $MEMBERS " = *" ${name:-$url} "* ]] || ask_etcd member remove "$id" || return
  done <<<"$listed"
}

restore_store() {
  tar --extract --file "$SNAPSHOT" --directory $etc etcd.db
  ETCDCTL_API=3 etcdctl snapshot restore $etc/etcd.db --data-dir=/var/lib/etcd --name="$MEMBER" \
    --initial-cluster="$MEMBER=$peer_url" --initial-advertise-peer-urls="$peer_url" >&2
  rm $etc/etcd.db "$SNAPSHOT"
}

start_store() {
  local state=new peers=$MEMBER=$peer_url
  [ -z "$SNAPSHOT" ] || restore_store
  if [ -n "$SEED" ]; then
    await etcd enrol
    state=existing
    peers=$(members | awk -F, -v own="$MEMBER" '{ print ($3 == "" ? own : $3) "=" $4 }' | paste -sd,)
  fi
  # Before 3.5, etcd starts on Arm only with this variable.
  start etcd env ETCD_UNSUPPORTED_ARCH=arm64 etcd --name="$MEMBER" --data-dir=/var/lib/etcd --logger=zap \
    --listen-client-urls="https://127.0.0.1:2379,https://$ADDRESS:2379" --advertise-client-urls="https://$ADDRESS:2379" \
    --{listen,initial-advertise}-peer-urls="$peer_url" --initial-cluster="$peers" --initial-cluster-state=$state \
    --{,peer-}client-cert-auth --{,peer-}trusted-ca-file=$pki/etcd/ca.crt \
    --cert-file=$pki/etcd/server.crt --key-file=$pki/etcd/server.key \
    --peer-cert-file=$pki/etcd/peer.crt --peer-key-file=$pki/etcd/peer.key
  await etcd listens 127.0.0.1 2379
  [ -z "$SEED" ] || await etcd get_vote
}

start_api() {
  local oidc=()
  [ -z "$OIDC_FLAGS" ] || mapfile -t oidc <<<"$OIDC_FLAGS"
  if [ -n "$OIDC_CA" ]; then
    put $pki/oidc-ca.crt <<<"$OIDC_CA"
    oidc+=("--oidc-ca-file=$pki/oidc-ca.crt")
  fi
  # With no kube-proxy here, webhooks and aggregated APIs are reached at their pods' own addresses.
  start kube-apiserver kube-apiserver --advertise-address="$ADDRESS" --service-cluster-ip-range="$SERVICE_CIDR" \
    --enable-aggregator-routing --allow-privileged --profiling=false --shutdown-watch-termination-grace-period=2s \
    --etcd-servers=https://127.0.0.1:2379 --etcd-cafile=$pki/etcd/ca.crt \
    --etcd-certfile=$pki/apiserver-etcd-client.crt --etcd-keyfile=$pki/apiserver-etcd-client.key \
    --tls-cert-file=$pki/apiserver.crt --tls-private-key-file=$pki/apiserver.key --client-ca-file=$pki/ca.crt \
    --authorization-mode=Node,RBAC --enable-admission-plugins=NodeRestriction --enable-bootstrap-token-auth \
    --service-account-key-file=$pki/sa.pub --service-account-signing-key-file=$pki/sa.key \
    --service-account-issuer="https://kubernetes.default.svc.$DNS_DOMAIN" \
    --kubelet-client-certificate=$pki/apiserver-kubelet-client.crt --kubelet-client-key=$pki/apiserver-kubelet-client.key \
    --kubelet-preferred-address-types=InternalIP --kubelet-certificate-authority=$pki/ca.crt \
    --proxy-client-cert-file=$pki/front-proxy-client.crt --proxy-client-key-file=$pki/front-proxy-client.key \
    --requestheader-client-ca-file=$pki/front-proxy-ca.crt --requestheader-allowed-names=front-proxy-client \
    --requestheader-username-headers=X-Remote-User --requestheader-group-headers=X-Remote-Group \
    --requestheader-extra-headers-prefix=X-Remote-Extra- "${oidc[@]}"
}

api_is_ready() {
  listens "$ADDRESS" 6443 &&
    [[ $(printf 'GET /readyz HTTP/1.0\r\n\r\n' | timeout 5 openssl s_client -quiet -connect "$ADDRESS:6443") = *' 200 '* ]]
}

start_controllers() {
  start kube-controller-manager kube-controller-manager --kubeconfig=$etc/controller-manager.conf \
    --cloud-provider=external --leader-elect="$REPLICATED" --secure-port=0 --controllers='*,tokencleaner' \
    --kube-api-qps=500 --kube-api-burst=500 \
    --use-service-account-credentials --service-account-private-key-file=$pki/sa.key --root-ca-file=$pki/ca.crt \
    --cluster-signing-cert-file=$pki/ca.crt --cluster-signing-key-file=$pki/ca.key --cluster-signing-duration="${LIFETIME}s" \
    --allocate-node-cidrs --cluster-cidr="$POD_CIDR" --service-cluster-ip-range="$SERVICE_CIDR"
  start kube-scheduler kube-scheduler --kubeconfig=$etc/scheduler.conf --leader-elect="$REPLICATED" --secure-port=0
}

start_dns() {
  put $etc/Corefile <<END
.:53 {
  bind $ADDRESS
  errors
  kubernetes $DNS_DOMAIN in-addr.arpa ip6.arpa {
    kubeconfig $etc/dns.conf slipway-dns@kubernetes
    pods insecure
    fallthrough in-addr.arpa ip6.arpa
  }
  forward . /etc/resolv.conf
  cache 30
  loadbalance
}
END
  start coredns coredns -conf $etc/Corefile
}

[ -e $etc/cluster ] || make_keys
[ "$(cat $etc/cluster)" = "$CLUSTER" ] || die "This machine holds another cluster. To give that up, remove $etc and /var/lib/etcd."

# Each mark holds what its part was last started with, so that only what has changed is started again.
digests() { (cd /opt/slipway && readlink "$@"); }
store=$(digests etcd)
if [ ! -e $etc/started ]; then
  start_store
elif [ "$(cat $etc/started-store 2>/dev/null)" != "$store" ]; then
  restart etcd
  await etcd listens 127.0.0.1 2379
fi
put $etc/started-store <<<"$store"

settings="$PUBLIC_ADDRESS $NODES_ADDRESS $REPLICATED $OIDC_FLAGS $OIDC_CA $LIFETIME $SCRIPT"
settings=$(sha256sum <<<"$settings $(digests kube-{apiserver,controller-manager,scheduler})")
if [ "$(cat $etc/started 2>/dev/null)" != "$settings" ]; then
  certify_api
  start_api
  await kube-apiserver api_is_ready
  put $etc/version <<<"$KUBERNETES_VERSION"
  start_controllers
  kubeadm init phase bootstrap-token --config $etc/kubeadm.yaml --skip-token-print
  put $etc/started <<<"$settings"
fi

dns="$(digests coredns) $SCRIPT"
if [ "$(cat $etc/started-dns 2>/dev/null)" != "$dns" ]; then
  start_dns
  put $etc/started-dns <<<"$dns"
fi
await kube-apiserver api_is_ready
! $REPLICATED || await etcd drop_former_members
