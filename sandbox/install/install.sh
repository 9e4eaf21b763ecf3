#!/usr/bin/env bash
# Builds whatever the cache lacks, and links each part into the instance's tools folder.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
source "$here/../common.sh"

install_host_packages() {
  local pair missing=()
  for pair in ip:iproute2 iptables:iptables mmdebstrap:mmdebstrap curl:curl jq:jq openssl:openssl \
    mkfs.xfs:xfsprogs; do
    PATH=$CLUSTER_PATH has "${pair%:*}" || missing+=("${pair#*:}")
  done
  [[ -e /usr/share/keyrings/debian-archive-keyring.gpg ]] || missing+=(debian-archive-keyring)
  ((${#missing[@]})) || return 0
  say "installing the packages ${missing[*]} (about 20 s)"
  {
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}"
  } >"$STATE/logs/apt.log" 2>&1 || die "could not install ${missing[*]}; see $STATE/logs/apt.log"
}

# part NAME DURATION INPUT...: runs NAME.sh in a folder named after everything that goes into it,
# so that a new recipe never changes the files of a sandbox that is running.
part() {
  local name=$1 duration=$2 folder
  shift 2
  folder=$SANDBOX_CACHE/parts/$name-$(cat "$here/$name.sh" "$@" | sha256sum | cut -c1-12)
  exec 8>"$folder.lock"
  flock 8
  if [[ ! -e $folder/complete ]]; then
    say "preparing $name, once ($duration)"
    rm -rf --one-file-system "$folder"
    mkdir "$folder"
    # Descriptor 3 lets the recipe tell the user what it lacks, while its tools' output goes to the log.
    (cd "$folder" && bash "$here/$name.sh") </dev/null 3>&2 >"$folder.log" 2>&1 ||
      die "could not prepare $name; see $folder.log"
    touch "$folder/complete"
  fi
  exec 8>&-
  ln -sfn "$folder" "$TOOLS/$name"
}

need apt-get "the sandbox runs on Debian and Ubuntu; elsewhere use npm start -- --context NAME"
need micromamba "install it from https://mamba.readthedocs.io"
need mvn "run apt-get install maven"
[[ -x $CHECKOUT/node_modules/.bin/esbuild ]] || die "node_modules is missing: run npm ci"
mkdir -p "$SANDBOX_CACHE/parts" "$TOOLS"
install_host_packages

KUBERNETES_PLUGIN_VERSION=$(jq -r .version "$CHECKOUT/node_modules/@pulumi/kubernetes/package.json")
RANDOM_PLUGIN_VERSION=$(jq -r .version "$CHECKOUT/node_modules/@pulumi/random/package.json")
export KUBERNETES_PLUGIN_VERSION RANDOM_PLUGIN_VERSION

# Pulumi may have to be compiled, which takes far longer than the rest together.
set -m # A process group of its own, so that the compiler ends when this script does.
part pulumi "seconds to download, or 8 to 20 minutes to compile" "$here/provider.go" "$here"/../stand-ins/* \
  <(echo "$KUBERNETES_PLUGIN_VERSION $RANDOM_PLUGIN_VERSION") &
pulumi_job=$!
set +m
trap 'kill -- "-$pulumi_job" 2>/dev/null || true' EXIT
part kubernetes "about a minute"
part debian "about 2 minutes"
part images "about a minute" "$here/debian.sh" "$here"/image-files/*
[[ -e $TOOLS/pulumi ]] || say "waiting for pulumi (the rest of that time)"
wait "$pulumi_job"
trap - EXIT
