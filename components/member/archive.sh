# shellcheck shell=bash
# A backup is a folder under /backups that holds data.tar.gz and manifest.json.
# shellcheck source=components/member/server.sh
source /config/server.sh

# shellcheck disable=SC2034 # read by the scripts that source this one
readonly FORMAT=1
readonly SOURCE_ID=249 PARTIAL=/backups/.partial

# field FOLDER KEY: a value from a manifest.
field() {
  sed -n "s/^ *\"$2\": *\"\{0,1\}\([^\",]*\).*/\1/p" "$1/manifest.json" 2>/dev/null || true
}

# The backups' names, oldest first. A name that starts with a dot is one still being written.
list_backups() {
  local manifest
  for manifest in /backups/*/manifest.json; do
    # A claim of the user's may hold other things, which must not be deleted as old backups.
    grep -qs '"zookeeperVersion"' "$manifest" || continue
    manifest=${manifest%/*}
    echo "$(field "$manifest" time) ${manifest##*/}"
  done | LC_ALL=C sort | cut -d' ' -f2-
}

checksum() {
  sha256sum <"$1/data.tar.gz" | cut -d' ' -f1
}

# Writers take turns. Each works in $PARTIAL, so what a killed one left there goes.
lock_volume() {
  { exec 9>>/backups/.lock; } || fail "The backup volume cannot be written."
  flock -w "$TIMEOUT_SECONDS" 9 || fail "Another backup has been running for $TIMEOUT_SECONDS s."
  rm -rf "$PARTIAL"
  trap 'rm -rf "$PARTIAL"' EXIT
}

# publish NAME: the backup in $PARTIAL appears whole or not at all.
publish() {
  sync "$PARTIAL"/* "$PARTIAL"
  mv -T "$PARTIAL" "/backups/$1"
  sync /backups
}

# unpack FOLDER
unpack() {
  mkdir /scratch/boot
  trouble="its archive cannot be unpacked"
  tar -xzf "$1/data.tar.gz" -C /scratch/boot version-2 && has_data /scratch/boot
}

# boot HOST TLS_STAGE: runs the data in /scratch/boot as an ensemble of one.
boot() {
  bytes=$(du --bytes --summarize /scratch/boot | cut -f1)
  start_private /scratch/boot "$SOURCE_ID" "server.$SOURCE_ID=$1:2888:3888:participant" "$2"
  await_serving ""
}

own_host() {
  if [[ $POD_IP == *:* ]]; then echo "[$POD_IP]"; else echo "$POD_IP"; fi
}

# The pod turns ready, and the steward reads how much room the data needs.
offer() {
  echo "$bytes" | put /tmp/ready
  wait "$server"
}
