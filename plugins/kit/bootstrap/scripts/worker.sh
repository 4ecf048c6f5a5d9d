# shellcheck shell=bash disable=SC2154
# Makes a machine a node. Pods get addresses from their node's own range, to which the cloud or the overlay has a route.
# With no $POD_CIDR, the cluster's own add-ons bring the pod network and kube-proxy.
etc=/etc/kubernetes
built_in_images=/usr/share/slipway/images
eviction_kib=$((50 * 1024))
guest=(--guest /opt/slipway/guest.mjs --guest-settings "$GUEST_SETTINGS")

install_packages() {
  # Slipway runs containerd itself.
  ! has_systemd || systemctl mask --quiet --now containerd
  install_missing containerd=containerd runc=runc /usr/lib/cni/ptp=containernetworking-plugins \
    ip=iproute2 nft=nftables iptables=iptables mkfs.ext4=e2fsprogs mkfs.xfs=xfsprogs
}

# Each line of $REGISTRY_MIRRORS is a registry's host, and the URLs to try before it.
set_mirrors() {
  local line
  mkdir -p /etc/containerd/certs.d
  while read -ra line; do
    ((${#line[@]} > 0)) || continue
    printf '[host."%s"]\ncapabilities = ["pull", "resolve"]\n' "${line[@]:1}" | put "/etc/containerd/certs.d/${line[0]}/hosts.toml"
  done <<<"$REGISTRY_MIRRORS"
}

# A cloud's network may carry less than Ethernet's 1,500 bytes, and drop a larger packet without a word.
link_mtu() {
  local mtu
  mtu=$(ip -o address show to "$ADDRESS" | awk '{ print $2; exit }' | xargs -r ip -o link show | grep -oP ' mtu \K\d+' || true)
  echo $((mtu > 0 && mtu < 1500 ? mtu : 1500))
}

network_settings() {
  if [ -z "$POD_CIDR" ]; then
    # An add-on brings its own plugin, and counts on the standard ones beside it.
    mkdir -p /opt/cni/bin
    cp --update /usr/lib/cni/* /opt/cni/bin
    echo 'bin_dir = "/opt/cni/bin"'
    return
  fi
  put /etc/containerd/pods.conflist.template <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [
  {"type": "ptp", "mtu": $((POD_MTU > 0 ? POD_MTU : $(link_mtu))), "ipam": {"type": "host-local", "dataDir": "/run/cni-ipam", "subnet": "{{.PodCIDR}}", "routes": [{"dst": "0.0.0.0/0"}]}},
  {"type": "portmap", "capabilities": {"portMappings": true}}
]}
END
  printf '%s\n' 'bin_dir = "/usr/lib/cni"' 'conf_template = "/etc/containerd/pods.conflist.template"'
}

start_runtime() {
  local network
  network=$(network_settings)
  put /etc/containerd/config.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
$([ ! -e $built_in_images/pause.tar ] || echo 'sandbox_image = "slipway.local/pause:1"')
$(has_systemd || printf '%s = true\n' restrict_oom_score_adj disable_apparmor disable_hugetlb_controller)
[plugins."io.containerd.grpc.v1.cri".registry]
config_path = "/etc/containerd/certs.d"
[plugins."io.containerd.grpc.v1.cri".cni]
$network
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = { SystemdCgroup = $(has_systemd && echo true || echo false) }
END
  # Only the cluster's own network can answer a pod's address. A cloud's metadata service would give a pod the machine's identity.
  put $etc/run-containerd 755 <<END
#!/bin/sh -e
echo 1 >/proc/sys/net/ipv4/ip_forward
nft -f - <<RULES
add table ip slipway
add chain ip slipway postrouting { type nat hook postrouting priority 110; }
flush chain ip slipway postrouting
${POD_CIDR:+add rule ip slipway postrouting ip saddr $POD_CIDR ip daddr != $POD_CIDR oifname != slipway masquerade}
add chain ip slipway forward { type filter hook forward priority 0; }
flush chain ip slipway forward
add rule ip slipway forward ip daddr 169.254.169.254 tcp dport 80 drop
RULES
exec containerd
END
  start containerd $etc/run-containerd
  await containerd test -S /run/containerd/containerd.sock
}

import_images() {
  local archive
  for archive in "$built_in_images"/*.tar; do [ ! -e "$archive" ] || ctr --namespace k8s.io images import "$archive"; done
  # A bad archive must not keep the cluster from growing.
  for archive in $IMAGES; do ctr --namespace k8s.io images import "/opt/slipway/$archive" || true; done
}

# A kubelet offers what it sees, less what is reserved. This makes that exactly what the autoscaler counted on.
reserved() {
  local millis kib
  millis=$(($(getconf _NPROCESSORS_ONLN) * 1000 - CPU_MILLIS))
  kib=$(($(awk '/^MemTotal/ { print $2 }' /proc/meminfo) - MEMORY_BYTES / 1024 - eviction_kib))
  echo "{ cpu: $((millis > 0 ? millis : 0))m, memory: $((kib > 0 ? kib : 0))Ki }"
}

# A namespace machine sees its host's disk, and could not pull a collected image again.
settings_for_this_kind() {
  if has_systemd; then
    echo 'cgroupDriver: systemd'
    echo 'mergeDefaultEvictionSettings: true'
    # The stub that /etc/resolv.conf may name is on loopback, out of a pod's reach.
    [ ! -e /run/systemd/resolve/resolv.conf ] || echo 'resolvConf: /run/systemd/resolve/resolv.conf'
  else
    echo 'imageGCHighThresholdPercent: 100'
    echo 'oomScoreAdj: 0'
  fi
}

# Has the kubelet ask the agent for a login to each of the cloud's own registries.
offer_logins() {
  put $etc/logins/slipway 755 <<END
#!/bin/bash
exec /opt/slipway/node /opt/slipway/agent.cjs registry-login ${guest[@]@Q}
END
  put $etc/logins.yaml <<END
apiVersion: kubelet.config.k8s.io/v1
kind: CredentialProviderConfig
providers:
  - { name: slipway, apiVersion: credentialprovider.kubelet.k8s.io/v1, defaultCacheDuration: 1m, matchImages: $OWN_REGISTRIES }
END
}

start_kubelet() {
  local logins=()
  if [ -n "$OWN_REGISTRIES" ]; then
    offer_logins
    logins=("--image-credential-provider-config=$etc/logins.yaml" "--image-credential-provider-bin-dir=$etc/logins")
  fi
  put $etc/ca.crt <<<"$CA_CERTIFICATE"
  put $etc/join.conf 600 <<END
apiVersion: v1
kind: Config
clusters: [{ name: cluster, cluster: { server: "$ENDPOINT", certificate-authority: $etc/ca.crt } }]
users: [{ name: join, user: { token: "$JOIN_TOKEN" } }]
contexts: [{ name: join, context: { cluster: cluster, user: join } }]
current-context: join
END
  put $etc/kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: { x509: { clientCAFile: $etc/ca.crt } }
rotateCertificates: true
serverTLSBootstrap: true
clusterDomain: "$DNS_DOMAIN"
clusterDNS: ["$DNS_ADDRESS"]
maxPods: $MAX_PODS
failSwapOn: false
systemReserved: $(reserved)
evictionHard: { memory.available: ${eviction_kib}Ki }
$(settings_for_this_kind)
END
  start kubelet kubelet --config=$etc/kubelet.yaml --bootstrap-kubeconfig=$etc/join.conf --kubeconfig=$etc/kubelet.conf \
    --cloud-provider=external --hostname-override="$NODE_NAME" --node-ip="$ADDRESS" "${logins[@]}"
}

start_proxy() {
  local shared_kernel=(--conntrack-{max-per-core,tcp-timeout-established,tcp-timeout-close-wait}"=0" --oom-score-adj=0)
  ! has_systemd || shared_kernel=()
  # A sync writes only what has changed, so a new Service's endpoints need not wait. A balancer that comes before them
  # loses a second to its first probe.
  # A passthrough balancer probes a node port at its own address, and not at the node's.
  start kube-proxy kube-proxy --kubeconfig=$etc/kubelet.conf --hostname-override="$NODE_NAME" --nodeport-addresses=0.0.0.0/0 \
    --iptables-min-sync-period=10ms --proxy-mode=nftables --cluster-cidr="$POD_CIDR" "${shared_kernel[@]}"
}

start_agent() {
  local spot=()
  ! $WATCHES_SPOT || spot=("${guest[@]}" --api "$ENDPOINT" --api-ca "$etc/ca.crt")
  start agent node /opt/slipway/agent.cjs --node-name "$NODE_NAME" --zone "$ZONE" --max-volumes "$MAX_VOLUMES" "${spot[@]}"
}

install_packages
set_mirrors
start_runtime
import_images
start_kubelet
start_agent
await kubelet test -s /var/lib/kubelet/pki/kubelet-client-current.pem
rm $etc/join.conf
[ -z "$POD_CIDR" ] || start_proxy
touch $etc/joined
