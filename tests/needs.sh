#!/usr/bin/env bash
# Installs what the tests and linters need from Debian's packages, beyond the sandbox's own.
set -euo pipefail

packages=(shellcheck krb5-kdc krb5-admin-server)
dpkg --status "${packages[@]}" >/dev/null 2>&1 && command -v promtool >/dev/null && exit

apt() { DEBIAN_FRONTEND=noninteractive apt-get -qq --yes -o DPkg::Lock::Timeout=600 "$@" >/dev/null; }
apt update
apt install --no-install-recommends "${packages[@]}"

# Only unpacked, since installing its package would start a Prometheus server.
if ! command -v promtool >/dev/null; then
  cd "$(mktemp -d)"
  trap 'rm -rf "$PWD"' EXIT
  apt -o APT::Sandbox::User=root download prometheus
  dpkg --extract prometheus_*.deb .
  install usr/bin/promtool /usr/local/bin
fi
