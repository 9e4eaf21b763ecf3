#!/bin/bash
# move-in.sh SERVER_LINE...: copies another ensemble, and serves the copy to the founder. No client can reach it.
# shellcheck source=components/member/archive.sh
source /config/archive.sh

copy_ensemble /scratch/copy "$(printf '%s\n' "$@")" off || fail "Could not copy the data from $*: $trouble."
mkdir /scratch/boot
mv /scratch/copy/version-2 /scratch/boot
boot "$(own_host)" "$TLS_STAGE" || fail "The copy does not load: $trouble."
offer
