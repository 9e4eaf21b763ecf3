#!/usr/bin/env bash
# dns.sh stop | start [DOMAIN]: the cluster's DNS server. Runs in the hub's namespaces.
set -euo pipefail
source "$(dirname "$0")/../common.sh"
domain=${2:-cluster.local}
cd "$STATE"

has_ended() { ! kill -0 "$1"; }

if [[ -e dns.pid ]]; then
  pid=$(<dns.pid)
  kill -KILL "$pid" 2>/dev/null || true
  wait_for 30 "DNS to stop" has_ended "$pid"
  rm dns.pid
fi
[[ $1 == start ]] || exit 0

# By default records live for 30 s, as with kubeadm. There is no upstream, so no other name exists.
cat >Corefile <<COREFILE
$domain in-addr.arpa {
  bind $HUB_ADDRESS
  kubernetes $domain in-addr.arpa {
    kubeconfig "$STATE/kubeconfig" sandbox
    pods insecure
    ttl $(timer 30 5)
  }
  cache $(timer 30 5)
}
. {
  bind $HUB_ADDRESS
  template ANY ANY {
    rcode NXDOMAIN
  }
}
COREFILE
setsid --fork coredns -conf Corefile -pidfile dns.pid </dev/null >>logs/coredns.log 2>&1
wait_for 60 DNS getent ahostsv4 "kubernetes.default.svc.$domain."
