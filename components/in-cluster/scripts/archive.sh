# shellcheck shell=bash
# A backup is a folder under /backups that holds data.tar.gz and manifest.json.
# shellcheck source=components/in-cluster/scripts/server.sh
source /config/server.sh

readonly PARTIAL=/backups/.partial

checksum() {
  sha256sum <"$1/$ARCHIVE" | cut -d' ' -f1
}

# Waits until no other pod writes to the volume. Each writer works in $PARTIAL, so what a killed writer left there is
# deleted.
lock_volume() {
  { exec 9>>/backups/.lock; } || fail "The backup volume cannot be written."
  flock -w "$TIMEOUT_SECONDS" 9 || fail "Another backup has been running for $TIMEOUT_SECONDS s."
  rm -rf "$PARTIAL"
  trap 'rm -rf "$PARTIAL"' EXIT
}

# publish NAME: turns $PARTIAL into a backup. The backup appears complete or not at all.
publish() {
  sync "$PARTIAL"/* "$PARTIAL"
  mv -T "$PARTIAL" "/backups/$1"
  sync /backups
}

# unpack FOLDER: unpacks that backup into /scratch/boot.
unpack() {
  mkdir /scratch/boot
  trouble="its archive cannot be unpacked"
  tar -xzf "$1/$ARCHIVE" -C /scratch/boot version-2 && has_data /scratch/boot
}

# boot HOST TLS_STAGE: runs the data in /scratch/boot as an ensemble of one.
boot() {
  bytes=$(du --bytes --summarize /scratch/boot | cut -f1)
  start_private /scratch/boot "$SOURCE_SERVER_ID" "server.$SOURCE_SERVER_ID=$1:$PEER_PORT:$ELECTION_PORT:participant" "$2" require
  await_serving ""
}

own_host() {
  if [[ $POD_IP == *:* ]]; then echo "[$POD_IP]"; else echo "$POD_IP"; fi
}

# Makes the pod ready, and serves until it is stopped. The steward reads from the file how much space the data needs.
offer() {
  echo "$bytes" | put /tmp/ready
  wait "$server"
}
