#!/usr/bin/env bash
# The sandbox's first process: the network that joins the nodes, and everything that runs outside them.
set -euo pipefail
here=$(dirname "$0")
source "$here/../common.sh"
source "$here/control-plane.sh"

# /proc stays the host's, for the sake of `exec`, so this is the id that the host knows us by.
read -r host_pid _ </proc/self/stat
echo "$host_pid" >hub.pid

make_mounts() {
  mkdir memory volumes
  mount -t tmpfs tmpfs memory
  # Shared, so that what is mounted on a volume later shows in the nodes.
  mount --bind volumes volumes
  mount --make-shared volumes
  printf 'nameserver %s\nsearch svc.cluster.local cluster.local\n' "$HUB_ADDRESS" >resolv.conf
  mount --bind resolv.conf /etc/resolv.conf
  # mDNS and systemd-resolved would answer for .local before the cluster's DNS is asked.
  sed 's/^hosts:.*/hosts: files dns/' /etc/nsswitch.conf >nsswitch.conf
  mount --bind nsswitch.conf /etc/nsswitch.conf
}

install_block_driver() {
  mkdir -p "$VOLUME_PLUGINS/sandbox~block"
  ln -s "$here/block-driver.sh" "$VOLUME_PLUGINS/sandbox~block/block"
}

make_bridge() {
  ip link set lo up
  # Without an address of its own, a bridge takes a port's, and changes it when that node is cut off.
  ip link add hub address 02:00:00:00:00:01 type bridge
  ip address add "$HUB_ADDRESS/24" dev hub
  ip link set hub up
  ip route add "$SERVICE_RANGE" dev hub src "$HUB_ADDRESS"
  ip route add "$LOAD_BALANCER_RANGE" dev hub src "$HUB_ADDRESS"
  # Traffic between nodes must not meet the rules of the hub's kube-proxy.
  local filter=/proc/sys/net/bridge/bridge-nf-call-iptables
  if [[ -e $filter ]]; then echo 0 >"$filter"; fi
}

start_node() {
  local network=$STATE/memory/node-$1.net
  touch "$network"
  unshare --net mount --bind /proc/self/ns/net "$network"
  ip link add "node-$1" type veth peer eth0 netns "$network"
  ip link set "node-$1" master hub up
  ip route add "$(node_pod_range "$1")" via "$(node_address "$1")"
  nsenter --net="$network" unshare --uts --ipc --mount --propagation slave --pid --fork --kill-child --mount-proc \
    bash "$here/node.sh" "$1" >"logs/node-$1.log" 2>&1 &
}

nodes_take_pods() {
  kubectl get nodes -o json | jq -e --argjson count ${#NODES[@]} '
    [.items[] | select(.spec.taints == null) | .status.conditions[] | select(.type == "Ready" and .status == "True")]
    | length == $count'
}

make_mounts
install_block_driver
make_bridge
make_credentials
start_api_server
start_controllers
for n in "${NODES[@]}"; do start_node "$n"; done
kubectl create --filename "$here/storage-classes.yaml"
daemon provisioner node "$STATE/code/provisioner.cjs" "$STATE"
daemon resizer node "$STATE/code/resizer.cjs" "$STATE"
daemon registry node "$STATE/code/registry.cjs" "$HUB_ADDRESS" "$REGISTRY_PORT" "$STATE/images" \
  "$TOOLS/images/store/io.containerd.content.v1.content/blobs"
daemon load-balancer node "$STATE/code/load-balancer.cjs" "$KUBECONFIG" "$LOAD_BALANCER_RANGE"
bash "$here/dns.sh" start
wait_for 120 "the nodes" nodes_take_pods
# This one lets `exec` reach ClusterIPs and load balancers. It only has to name some node that exists.
start_kube_proxy hub --hostname-override node-1
wait_for 60 "the default service account" kubectl get serviceaccount default
wait_for 60 "Services" kubectl --server "https://$API_SERVICE_ADDRESS" --request-timeout 300ms get --raw /readyz
touch ready
wait
