# shellcheck shell=bash disable=SC2154
# Runs the control plane as plain services, so that it needs neither a kubelet nor a registry.
etc=/etc/kubernetes
pki=$etc/pki

make_keys() {
  rm -rf $etc
  put $etc/kubeadm.yaml <<END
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
# Nothing renews them, so they last as long as their authority does.
certificateValidityPeriod: 87600h
apiServer: { certSANs: ["$PUBLIC_ADDRESS"] }
networking: { podSubnet: "$POD_CIDR", serviceSubnet: "$SERVICE_CIDR", dnsDomain: "$DNS_DOMAIN" }
END
  kubeadm init phase certs all --config $etc/kubeadm.yaml
  kubeadm init phase kubeconfig all --config $etc/kubeadm.yaml
  kubeadm kubeconfig user --config $etc/kubeadm.yaml --client-name slipway-provider | put $etc/provider.conf 600
  kubeadm kubeconfig user --config $etc/kubeadm.yaml --client-name slipway-dns | put $etc/dns.conf 600
  sync --file-system $etc
  put $etc/cluster <<<"$CLUSTER"
}

start_store() {
  start etcd etcd --data-dir=/var/lib/etcd --logger=zap \
    --{listen,advertise}-client-urls=https://127.0.0.1:2379 \
    --{listen,initial-advertise}-peer-urls=https://127.0.0.1:2380 --initial-cluster=default=https://127.0.0.1:2380 \
    --{,peer-}client-cert-auth --{,peer-}trusted-ca-file=$pki/etcd/ca.crt \
    --cert-file=$pki/etcd/server.crt --key-file=$pki/etcd/server.key \
    --peer-cert-file=$pki/etcd/peer.crt --peer-key-file=$pki/etcd/peer.key
  await etcd listens 127.0.0.1 2379
}

start_api() {
  # With no kube-proxy here, webhooks and aggregated APIs are reached at their pods' own addresses.
  start kube-apiserver kube-apiserver --advertise-address="$ADDRESS" --service-cluster-ip-range="$SERVICE_CIDR" \
    --enable-aggregator-routing --allow-privileged --profiling=false \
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
    --requestheader-extra-headers-prefix=X-Remote-Extra-
}

api_is_ready() {
  listens "$ADDRESS" 6443 &&
    [[ $(printf 'GET /readyz HTTP/1.0\r\n\r\n' | timeout 5 openssl s_client -quiet -connect "$ADDRESS:6443") = *' 200 '* ]]
}

start_controllers() {
  start kube-controller-manager kube-controller-manager --kubeconfig=$etc/controller-manager.conf \
    --cloud-provider=external --leader-elect=false --secure-port=0 --controllers='*,tokencleaner' \
    --kube-api-qps=100 --kube-api-burst=200 \
    --use-service-account-credentials --service-account-private-key-file=$pki/sa.key --root-ca-file=$pki/ca.crt \
    --cluster-signing-cert-file=$pki/ca.crt --cluster-signing-key-file=$pki/ca.key \
    --allocate-node-cidrs --cluster-cidr="$POD_CIDR" --service-cluster-ip-range="$SERVICE_CIDR"
  start kube-scheduler kube-scheduler --kubeconfig=$etc/scheduler.conf --leader-elect=false --secure-port=0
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

if [ ! -e $etc/started ]; then
  start_store
  start_api
  await kube-apiserver api_is_ready
  start_controllers
  kubeadm init phase bootstrap-token --config $etc/kubeadm.yaml --skip-token-print
  start_dns
  touch $etc/started
fi
await kube-apiserver api_is_ready
