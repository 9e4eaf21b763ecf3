#!/usr/bin/env bash
# npm start [-- --context NAME]: deploys the dev stack to the sandbox, or to a cluster of the user's, and tries it.
# With --context this runs on macOS too, so it keeps to bash 3.2 and to what BSD's tools share with GNU's.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd -P)
source "$here/common.sh"
cd "$here/.."

case "$#:${1:-}" in
  0:) context= ;;
  1:--context=?*) context=${1#*=} ;;
  2:--context) context=${2:?needs a name} ;;
  *) die "usage: npm start [-- --context NAME]" ;;
esac

sandbox() { bash "$here/sandbox.sh" "$@"; }

on_cluster() { if [[ $context ]]; then "$@"; else sandbox exec "$@"; fi; }

# stage WORDS COMMAND...: one line, and the command's own output only if it fails.
stage() {
  local printed
  say "$1"
  printed=$("${@:2}" 2>&1) || die "$printed"
}

install_modules() {
  [[ -e node_modules/.package-lock.json ]] ||
    stage "installing the npm packages (about 30 s)" npm ci --no-audit --no-fund
}

use_sandbox() {
  require_root
  install_modules
  sandbox up
  folder=$STATE/start
  mkdir -p "$folder"
}

# The stack gets a backend and a passphrase of its own for each context, so it can never be taken for one of the user's.
use_own_cluster() {
  need kubectl "see https://kubernetes.io/docs/tasks/tools"
  need pulumi "see https://www.pulumi.com/docs/install"
  kubectl config get-contexts "$context" >/dev/null 2>&1 ||
    die "there is no context '$context'; kubectl config get-contexts lists them"
  kubectl --context "$context" --request-timeout 10s get --raw /version >/dev/null ||
    die "the cluster of context '$context' does not answer"
  install_modules
  folder=${XDG_STATE_HOME:-$HOME/.local/state}/pulumi-zookeeper/${context//[^A-Za-z0-9._-]/_}
  mkdir -p "$folder"
  chmod 700 "$folder"
  [[ -s $folder/passphrase ]] || node -p 'require("node:crypto").randomUUID()' >"$folder/passphrase"
  unset PULUMI_CONFIG_PASSPHRASE
  export PULUMI_BACKEND_URL=file://$folder PULUMI_CONFIG_PASSPHRASE_FILE=$folder/passphrase
}

# Pulumi writes to the stack file beside Pulumi.yaml, so every command but `up` runs among copies.
among_copies() { on_cluster pulumi --cwd "$folder" --non-interactive "$@" --stack dev; }

deploy() {
  local salt
  salt=$(grep -s '^encryptionsalt:' "$folder/Pulumi.dev.yaml" || true)
  printf 'name: zookeeper\nruntime: nodejs\n' >"$folder/Pulumi.yaml"
  { cat Pulumi.dev.yaml && printf '\n%s\n' "$salt"; } >"$folder/Pulumi.dev.yaml"
  among_copies stack select --create || return
  [[ ! $context ]] || among_copies config set kubernetes:context "$context" || return
  on_cluster pulumi up --stack dev --config-file "$folder/Pulumi.dev.yaml" --yes --skip-preview --non-interactive
}

output() { among_copies stack output "$1"; }

try_znode() { among_copies stack output login --show-secrets --json | node -r tsx/cjs "$here/try-znode.ts" "$1"; }

try_through_sandbox() {
  local node_port address
  node_port=$(output nodePort)
  address=127.0.0.1:$(sandbox forward "$node_port")
  try_znode "$address" || die "could not write a znode through $address"
  echo "NodePort $node_port stays forwarded to $address. To stop everything: npm run sandbox -- down"
}

try_through_port_forward() {
  local pod namespace port log=$folder/port-forward.log
  pod=$(output members | node -p 'JSON.parse(require("node:fs").readFileSync(0))[0].pod')
  namespace=$(output namespace)
  : >"$log"
  kubectl --context "$context" --namespace "$namespace" port-forward "pod/$pod" :2181 >"$log" &
  trap 'kill $! 2>/dev/null || true' EXIT
  until port=$(sed -n 's/^Forwarding from 127.0.0.1:\([0-9]*\) .*/\1/p' "$log") && [[ $port ]]; do
    kill -0 $! 2>/dev/null || die "kubectl port-forward failed"
    sleep 0.2
  done
  try_znode "127.0.0.1:$port" || die "could not write a znode through kubectl port-forward"
}

try_through_own_cluster() {
  local address status=0
  address=$(output externalConnectString)
  try_znode "$address" || status=$?
  if ((status == 2)); then
    echo "The NodePort ($address) cannot be reached from this machine, so kubectl port-forward is used instead."
    try_through_port_forward
  elif ((status != 0)); then
    die "could not write a znode through $address"
  fi
  printf 'To remove it: PULUMI_BACKEND_URL=%q PULUMI_CONFIG_PASSPHRASE_FILE=%q pulumi destroy --cwd %q --stack dev\n' \
    "$PULUMI_BACKEND_URL" "$PULUMI_CONFIG_PASSPHRASE_FILE" "$folder"
}

if [[ $context ]]; then use_own_cluster; else use_sandbox; fi
stage "deploying three members (about 30 s${context:+, plus the time to pull images and attach volumes})" deploy
echo
for name in namespace connectString nodePort externalConnectString; do
  printf '%-22s %s\n' "$name" "$(output "$name")"
done
echo
if [[ $context ]]; then try_through_own_cluster; else try_through_sandbox; fi
