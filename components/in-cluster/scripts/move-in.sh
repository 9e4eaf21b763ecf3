#!/bin/bash
# move-in.sh SERVER_LINE...: copies another ensemble, and serves the copy to the founder. No client can reach the copy.
# shellcheck source=components/in-cluster/scripts/archive.sh
source /config/archive.sh

login=(off)
advice="If its servers log in to each other, set recovery.fromEnsemble.secretName."
if [[ -d /source-login ]]; then
  [[ -s /source-login/password ]] || fail "recovery.fromEnsemble.secretName: the Secret has no key named password."
  login=(prefer /source-login/password)
  advice="Check too that recovery.fromEnsemble.secretName has its servers' password."
fi

copy_ensemble /scratch/copy "$(printf '%s\n' "$@")" off "${login[@]}" ||
  fail "Could not copy the data from $*: $trouble. $advice"
mkdir /scratch/boot
mv /scratch/copy/version-2 /scratch/boot
boot "$(own_host)" "$TLS_STAGE" || fail "The copy does not load: $trouble."
offer
