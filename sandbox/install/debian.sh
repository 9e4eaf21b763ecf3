#!/usr/bin/env bash
# Makes the images' base layers: debian.tar is a minimal Debian, and java.tar the same with a JRE and network tools.
set -euo pipefail

# shellcheck disable=SC2016 # mmdebstrap expands $1 to the new root.
mmdebstrap --variant=essential --include=openjdk-17-jre-headless,netcat-openbsd,curl,openssl,procps \
  --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
  --essential-hook='tar -C "$1" --one-file-system --exclude="./dev/*" --exclude="*.deb" -cf debian.tar .' \
  bookworm java.tar
