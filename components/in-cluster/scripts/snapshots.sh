# shellcheck shell=bash
# ZooKeeper falls back from a damaged snapshot to an older one, and replays its logs from there. If it was sent the
# damaged one, those logs have a gap, and it would serve with a hole in its data. So it is shown one snapshot at a time.
readonly FILES=/data/version-2 HIDDEN=/data/version-2/hidden

# newest_first snapshot|log: prints each file's zxid and path.
newest_first() {
  local file
  for file in "$FILES/$1".*; do
    [[ ! $file =~ /$1\.([0-9a-f]+)(\.gz|\.snappy)?$ ]] || printf '%016x %s\n' "0x${BASH_REMATCH[1]}" "$file"
  done | LC_ALL=C sort -r
}

# logs_up_to ZXID: the log that would hold this transaction, and then the older ones.
logs_up_to() {
  local zxid file
  while read -r zxid file; do
    ((0x$zxid > 0x$1)) || echo "$file"
  done < <(newest_first log)
}

# hide_all_but ZXID. The older logs go too, or ZooKeeper would purge them as needless.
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

# zxids_in LOG: by ZooKeeper's own reader, which stops where a log is damaged.
zxids_in() {
  java @/config/jvm.args -Xms8m -Dzookeeper.jute.maxbuffer.extrasize=1073741824 -cp "$PWD/lib/*" \
    org.apache.zookeeper.server.persistence.TxnLogToolkit "$1" 2>/dev/null |
    LC_ALL=C grep -aoP '^.{0,48}? session 0x\w+ cxid 0x\w+ zxid \K0x[0-9a-f]+' || true
}

# is_logged ZXID: whether this member reached that transaction by its own log.
is_logged() {
  local logs
  mapfile -t logs < <(logs_up_to "$1")
  ((${#logs[@]})) && grep -qx "$(printf 0x%x "0x$1")" <(zxids_in "${logs[0]}")
}

# run_member [JVM flags]: ends with the server. A snapshot that is missing, or that a crash cut short, gives way to the one before.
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
    # If the watcher has ended, the data had loaded.
    kill "$watcher" 2>/dev/null || break
    reveal
    if ((status != 1)) || ! is_logged "$zxid"; then break; fi
  done
  return "$status"
}
