#!/usr/bin/env bash
# node.sh NUMBER: the first process of a node, in namespaces that the hub made for it.
set -euo pipefail
here=$(dirname "$0")
source "$here/../common.sh"
source "$here/cgroups.sh"
source "$here/control-plane.sh"
number=$1 name=node-$1

# A cgroup namespace is rooted where its maker stands, so it can only be made from here.
if [[ ${2:-} != rooted ]]; then
  enter_node_cgroups "$name"
  exec unshare --cgroup bash "$0" "$number" rooted
fi

make_mounts() {
  local folder
  for folder in lib log; do
    mkdir -p "$STATE/$name/$folder"
    mount --bind "$STATE/$name/$folder" "/var/$folder"
  done
  mount -t tmpfs tmpfs /run
  mount_node_cgroups
}

# The kubelet insists on these values, which belong to the whole machine. It gets private files that already hold them.
mask_kernel_settings() {
  local setting file
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    [[ -e /proc/sys/${setting%=*} ]] || continue
    file=$(mktemp -p /run)
    echo "${setting#*=}" >"$file"
    mount --bind "$file" "/proc/sys/${setting%=*}"
  done
}

join_network() {
  local peer
  echo "$name" >/proc/sys/kernel/hostname
  echo 1 >/proc/sys/net/ipv4/ip_forward
  ip link set lo up
  ip address add "$(node_address "$number")/24" dev eth0
  ip link set eth0 up
  ip route add default via "$HUB_ADDRESS"
  for peer in "${NODES[@]}"; do
    ((peer == number)) || ip route add "$(node_pod_range "$peer")" via "$(node_address "$peer")"
  done
  mkdir /run/cni.d
  jq -n --arg subnet "$(node_pod_range "$number")" '{cniVersion: "1.0.0", name: "sandbox", plugins: [
    {type: "ptp", ipam: {type: "host-local", ranges: [[{$subnet}]], routes: [{dst: "0.0.0.0/0"}]}}
  ]}' >/run/cni.d/sandbox.conflist
}

# Layers never change, so a node links to those in the cache and copies only containerd's two indexes.
# The indexes stay in memory, as their fsyncs would slow every pod's start.
link_images() {
  local store=$TOOLS/images/store root=/var/lib/containerd
  local metadata=io.containerd.metadata.v1.bolt snapshots=io.containerd.snapshotter.v1.overlayfs folder
  for folder in $metadata $snapshots; do
    mount --mkdir -t tmpfs tmpfs "$root/$folder"
    cp "$store/$folder"/*.db "$root/$folder"
  done
  mkdir "$root/$snapshots/snapshots"
  ln -s "$store/$snapshots"/snapshots/* "$root/$snapshots/snapshots"
  cp --recursive --symbolic-link "$store/io.containerd.content.v1.content" "$root"
}

start_containerd() {
  mkdir -p "/run/registries/$REGISTRY_NAME"
  # containerd 1.6 ignores a file that lacks the table.
  printf 'server = "http://%s"\n[host]\n' "$HUB_ADDRESS:$REGISTRY_PORT" >"/run/registries/$REGISTRY_NAME/hosts.toml"
  cat >/run/containerd.toml <<TOML
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "sandbox.local/pause:1"
restrict_oom_score_adj = true # Root may lack CAP_SYS_RESOURCE.
disable_apparmor = true
disable_hugetlb_controller = true
registry.config_path = "/run/registries"
cni = { bin_dir = "$TOOLS/kubernetes/conda/lib/cni", conf_dir = "/run/cni.d" }
containerd.default_runtime_name = "crun" # Each probe starts the runtime, and runc needs several times the CPU.
containerd.runtimes.crun = { runtime_type = "io.containerd.runc.v2", options = { BinaryName = "crun" } }
TOML
  daemon "$name-containerd" containerd --config /run/containerd.toml
  wait_for 60 containerd test -S /run/containerd/containerd.sock
  ((number > 1)) || ctr --namespace k8s.io images list >"$STATE/images" # For the registry.
}

start_kubelet() {
  local zone
  zone=$(node_zone "$number")
  cat >/run/kubelet.yaml <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: { x509: { clientCAFile: "$CERTIFICATE" }, webhook: { enabled: false } }
authorization: { mode: AlwaysAllow }
tlsCertFile: "$CERTIFICATE"
tlsPrivateKeyFile: "$KEY"
clusterDNS: [$HUB_ADDRESS]
clusterDomain: cluster.local
resolvConf: ""
kubeAPIQPS: $API_QPS
kubeAPIBurst: $API_QPS
volumePluginDir: "$VOLUME_PLUGINS"
syncFrequency: $(timer 60s 10s)
nodeLeaseDurationSeconds: $(timer 40 16)
# The machine is not ours: accept its swap and limits, and do not judge its disk.
failSwapOn: false
oomScoreAdj: 0
maxOpenFiles: $(ulimit -Hn)
evictionHard: { nodefs.available: 0%, imagefs.available: 0% }
imageGCHighThresholdPercent: 100
YAML
  daemon "$name-kubelet" kubelet --config /run/kubelet.yaml --kubeconfig "$KUBECONFIG" \
    --node-ip "$(node_address "$number")" --housekeeping-interval 5m \
    --node-labels "topology.kubernetes.io/region=${zone%?},topology.kubernetes.io/zone=$zone" \
    --node-labels "topology.ebs.csi.aws.com/zone=$zone"
}

make_mounts
mask_kernel_settings
link_images
mount --make-rshared /
join_network
start_containerd
start_kubelet
start_kube_proxy "$name"
wait
