#!/usr/bin/env bash
# Puts a NetworkPolicy enforcer, kube-router, and the ipset that it calls into the current folder.
set -euo pipefail
source "$(dirname "$(realpath "$0")")/../../sandbox/common.sh"

need go "install Go from https://go.dev/dl to compile the enforcer"
CGO_ENABLED=0 GOFLAGS='-trimpath -gcflags=all=-dwarf=false' GOGC=400 GOBIN=$PWD/bin \
  go install -ldflags '-s -w' github.com/cloudnativelabs/kube-router/v2/cmd/kube-router@v2.1.0

apt-get update
apt-get download ipset libipset13
for package in ./*.deb; do
  dpkg --extract "$package" debian
  rm "$package"
done
ln -s "$(find "$PWD/debian" -name ipset -type f -path '*bin/*')" bin
ln -s "$(dirname "$(find "$PWD/debian" -name libipset.so.13)")" lib
