# shellcheck shell=bash
# ZooKeeper starts from whatever files it finds, and may then serve and vote with some of its data missing. So a member
# lists what it has written, every few seconds and when it stops, and starts only if the disk still holds all of that.
#
# The inventory has a line "NAME MTIME" for each snapshot, and lines "NAME FROM TO CHECKSUM" for the bytes of each log.
# A file that is changed or deleted while the server runs stays in the inventory as it was.
readonly INVENTORY=/data/inventory
# This file exists once the server has loaded data that passed the check.
readonly LOADED=/tmp/loaded
# A log's last line is extended until it covers this many bytes, so that the inventory stays short.
readonly SEGMENT_BYTES=$((4 * 2 ** 20))

forget_inventory() {
  rm -f "$LOADED" "$INVENTORY"
}

# listed snapshot|log: prints the inventory's lines of that kind, each after its file's zxid.
listed() {
  local line
  [[ -e $INVENTORY ]] || return 0
  while read -r line; do
    [[ ! $line =~ ^$1\.([0-9a-f]+) ]] || printf '%016x %s\n' "0x${BASH_REMATCH[1]}" "$line"
  done <"$INVENTORY"
}

# checksum_of LOG FROM TO: prints the checksum of that range of bytes.
checksum_of() {
  dd if="$FILES/$1" iflag=skip_bytes,count_bytes skip="$2" count=$(($3 - $2)) bs=1M 2>/dev/null | cksum || true
}

refuse_to_start() {
  say ERROR "This member has lost data, so it neither serves nor votes: $1." | tee /dev/termination-log
  exit "$EXIT_DATA_LOST"
}

# require_logs_after ZXID: every listed log that may hold a later transaction must be as it was written.
require_logs_after() {
  local first=0 zxid name from to checksum
  while read -r zxid _; do
    ((0x$zxid > 0x$1 || 0x$zxid < first)) || first=$((0x$zxid))
  done < <(listed log)
  while read -r zxid name from to checksum; do
    ((0x$zxid < first)) || [[ $(checksum_of "$name" "$from" "$to") == "$checksum" ]] ||
      refuse_to_start "$name is missing or has changed"
  done < <(listed log)
}

# Whether the log has one complete transaction, which follows the header and ends in the byte "B". ZooKeeper rewrites a
# log that has none, so such a log is not listed.
holds_a_transaction() {
  local length
  length=$(od -An -j24 -N4 -td4 --endian=big "$1" 2>/dev/null) || return
  ((length > 0)) && [[ $(od -An -j$((28 + length)) -N1 -c "$1" 2>/dev/null) == *B ]]
}

# Prints how many bytes of the open log are written. A log is padded with zeros, so only the server's position in it
# shows that.
bytes_written_to() {
  local descriptor info
  while read -r descriptor; do
    info=$(cat "${descriptor/\/fd\//\/fdinfo\/}" 2>/dev/null) || continue
    # The flags of a write-only file end in the digit 1.
    [[ ! $info =~ pos:[[:space:]]*([0-9]+)[[:space:]]*flags:[[:space:]]*[0-7]*1[[:space:]] ]] || echo "${BASH_REMATCH[1]}"
  done < <(find /proc/[0-9]*/fd -lname "$1" 2>/dev/null)
}

# Prints the first zxid of the log that would hold this transaction.
start_of_log_with() {
  local logs
  mapfile -t logs < <(logs_up_to "$1")
  ((${#logs[@]})) && echo "0x${logs[0]##*.}" || echo 0
}

list_snapshots() {
  local zxid name mtime
  while read -r zxid name mtime; do
    [[ -e $FILES/$name ]] || ((0x$zxid < 0x$oldest)) || echo "$name $mtime"
  done < <(listed snapshot)
  while read -r _ name; do
    echo "${name##*/} $(stat -c %.9Y "$name")"
  done < <(newest_first snapshot)
}

# list_logs running|stopped CUT_FROM: prints the inventory's new lines for the logs. The logs from CUT_FROM on may have
# become shorter.
list_logs() {
  local purged zxid name from to checksum file end newest
  local -A last=()
  purged=$(start_of_log_with "$oldest")
  while read -r zxid name from to checksum; do
    ((0x$zxid >= purged)) || continue
    ((0x$zxid < $2)) || (($(stat -c %s "$FILES/$name" 2>/dev/null || echo 0) >= to)) || continue
    [[ ! ${last[$name]:-} ]] || echo "$name ${last[$name]}"
    last[$name]="$from $to $checksum"
  done < <(listed log)
  while read -r zxid file; do
    name=${file##*/}
    if [[ $1 == running && ! ${newest:-} ]]; then end=$(bytes_written_to "$file"); else end=$(stat -c %s "$file"); fi
    newest=${newest:-$name}
    read -r from to checksum <<<"${last[$name]:-0 0}"
    if ((0x$zxid < purged || ${end:-0} <= to)) || ! holds_a_transaction "$file"; then continue; fi
    if ((to > 0)) && { ((to - from >= SEGMENT_BYTES)) || [[ $(checksum_of "$name" "$from" "$to") != "$checksum" ]]; }; then
      echo "$name ${last[$name]}"
      from=$to
    fi
    # Without this, a power cut could lose bytes that the inventory lists.
    sync --data "$file"
    last[$name]="$from $end $(checksum_of "$name" "$from" "$end")"
  done < <(newest_first log)
  for name in "${!last[@]}"; do echo "$name ${last[$name]}"; done
}

# take_inventory running|stopped: updates the inventory, if the files have changed.
take_inventory() {
  local listing
  listing=$(ls -l --full-time "$FILES" 2>&1) || true
  [[ -e $LOADED && ($1 == stopped || $listing != "${listed_at:-}") ]] || return 0
  (
    flock 9
    local snapshots oldest=0 cut_from=$((2 ** 63 - 1)) lines
    mapfile -t snapshots < <(newest_first snapshot)
    if ((${#snapshots[@]})); then
      oldest=${snapshots[-1]%% *}
      # A new snapshot may mean that the logs are shorter: ZooKeeper cuts off transactions that were never committed,
      # and then writes one.
      [[ $(listed snapshot) == *"${snapshots[0]##*/} $(stat -c %.9Y "${snapshots[0]#* }")"* ]] ||
        cut_from=$(start_of_log_with "${snapshots[0]%% *}")
    fi
    lines=$(list_snapshots && list_logs "$1" "$cut_from") && [[ -e $LOADED ]] && put "$INVENTORY" <<<"$lines"
  ) 9>/tmp/inventory.lock && listed_at=$listing
}
