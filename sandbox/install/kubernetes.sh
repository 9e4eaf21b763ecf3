#!/usr/bin/env bash
# Puts the programs of the control plane and the nodes into the current folder.
set -euo pipefail
version=1.34.3

micromamba create --yes --quiet --prefix "$PWD/conda" --override-channels --channel conda-forge \
  kubernetes-{server,node,client}=$version etcd crun cni-plugins coredns

# Unpacked, not installed: the package would start a service on the host and displace Docker's containerd.
apt-get update
apt-get download containerd
dpkg --extract containerd_*.deb debian
rm containerd_*.deb

mkdir client
ln -s ../conda/bin/kubectl client/kubectl
