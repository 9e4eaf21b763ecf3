# shellcheck shell=bash
# Starts the server from one snapshot at a time. ZooKeeper would fall back from a damaged snapshot to an older one, and
# replay its logs from there. If the damaged snapshot came from the leader, the logs have a gap there, and the server
# would serve with data missing.
readonly FILES=/data/version-2 HIDDEN=/data/version-2/hidden

# newest_first snapshot|log: prints each file's zxid and path.
newest_first() {
  local file
  for file in "$FILES/$1".*; do
    [[ ! $file =~ /$1\.([0-9a-f]+)(\.gz|\.snappy)?$ ]] || printf '%016x %s\n' "0x${BASH_REMATCH[1]}" "$file"
  done | LC_ALL=C sort -r
}

# logs_up_to ZXID: prints the log that would hold this transaction, and then the older logs.
logs_up_to() {
  local zxid file
  while read -r zxid file; do
    ((0x$zxid > 0x$1)) || echo "$file"
  done < <(newest_first log)
}

# hide_all_but ZXID: hides every other snapshot. The older logs are hidden too, or ZooKeeper would purge them.
hide_all_but() {
  local files
  mapfile -t files < <(newest_first snapshot | sed -n "/^$1 /!s/^[^ ]* //p" && logs_up_to "$1" | tail -n +2)
  ((${#files[@]})) || return 0
  mkdir -p "$HIDDEN"
  mv "${files[@]}" "$HIDDEN"
}

reveal() {
  local file
  for file in "$HIDDEN"/*; do
    [[ -e $FILES/${file##*/} ]] || mv "$file" "$FILES"
  done
  rm -rf "$HIDDEN"
}

# zxids_in LOG: prints the log's zxids with ZooKeeper's own reader, which stops where a log is damaged.
# It may run beside the server, within the same memory limit. The serial collector grows the heap only for a large
# transaction, whereas G1 would take hundreds of MiB for garbage, and the kernel would then kill the server.
zxids_in() {
  java @/config/jvm.args -Xms8m -XX:-UseG1GC -XX:+UseSerialGC -XX:TieredStopAtLevel=1 \
    -Dzookeeper.jute.maxbuffer.extrasize=1073741824 -cp "$PWD/lib/*" \
    org.apache.zookeeper.server.persistence.TxnLogToolkit "$1" 2>/dev/null |
    LC_ALL=C grep -aoP '^.{0,48}? session 0x\w+ cxid 0x\w+ zxid \K0x[0-9a-f]+' || true
}

# is_logged ZXID: whether this member's own log holds that transaction.
is_logged() {
  local logs
  mapfile -t logs < <(logs_up_to "$1")
  ((${#logs[@]})) && grep -qx "$(printf 0x%x "0x$1")" <(zxids_in "${logs[0]}")
}

# run_member [JVM flags]: runs the server until it ends. If the newest snapshot is missing or was cut short by a crash,
# the one before it is tried.
run_member() {
  local snapshots zxid watcher status
  has_data /data || forget_inventory
  mapfile -t snapshots < <({ newest_first snapshot && listed snapshot; } | cut -d' ' -f1 | LC_ALL=C sort -ru)
  for zxid in "${snapshots[@]:-0}"; do
    require_logs_after "$zxid"
    if [[ $zxid != 0 && $(newest_first snapshot) != *"$zxid "* ]]; then
      if [[ $zxid == "${snapshots[-1]}" ]] || ! is_logged "$zxid"; then
        refuse_to_start "snapshot.$(printf %x "0x$zxid") is missing"
      fi
      continue
    fi
    hide_all_but "$zxid"
    exec_server /data "$@" &
    server=$!
    { until bash /config/probe.sh alive "$PLAINTEXT_PORT" >/dev/null; do :; done && reveal && touch "$LOADED"; } &
    watcher=$!
    status=0
    wait "$server" || status=$?
    server=
    # If the watcher has already ended, the data had loaded, so no older snapshot is tried.
    kill "$watcher" 2>/dev/null || break
    reveal
    if ((status != 1)) || ! is_logged "$zxid"; then break; fi
  done
  return "$status"
}
