#!/bin/bash
# restore.sh NAME|latest: serves a backup to the founder. No client can reach it.
# shellcheck source=components/member/archive.sh
source /config/archive.sh

name=$1
backups=$(list_backups)
[[ $name != latest ]] || name=$(grep -v -- -before-restore$ <<<"$backups" | tail -n 1) || true
readonly folder=/backups/$name
[[ $name && -e $folder/manifest.json ]] ||
  fail "There is no backup \"$1\". The volume holds: $(paste -sd' ' <<<"${backups:-nothing}")."

format=$(field "$folder" format)
[[ $format == "$FORMAT" ]] || fail "The backup $name has format \"$format\", and this release reads format $FORMAT."
[[ $(checksum "$folder") == "$(field "$folder" sha256)" ]] || fail "The backup $name is damaged: its checksum is wrong."

{ unpack "$folder" && boot "$(own_host)" "$TLS_STAGE"; } || fail "The backup $name does not load: $trouble."

# A session that lived on would carry its client back in time unawares.
until [[ $(ask "$PRIVATE_PORT" mntr) == *$'zk_global_sessions\t0\n'* ]]; do
  kill -0 "$server"
  sleep 0.5
done
echo "Serving the backup $name."
offer
