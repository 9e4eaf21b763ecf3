# shellcheck shell=bash
# Watches a member's disk. A server with no quorum answers no question about its data, so this prints the facts as a
# line of JSON.

last_zxid() {
  local snapshot logged log
  snapshot=0x0$(newest_first snapshot | sed -n '1s/ .*//p')
  # A crash may leave the newest log with no transaction in it.
  while [[ ! ${logged:-} ]] && read -r _ log; do
    logged=$(zxids_in "$log" | tail -n 1)
  done < <(newest_first log)
  printf 0x%x $((snapshot > ${logged:-0} ? snapshot : ${logged:-0}))
}

# Logs a line if the disk is nearly full. The repair may not run commands in this pod, so it reads that line.
report_full_disk() {
  local used size
  read -r used size < <(df --block-size=1 --output=used,size /data | tail -n 1)
  ((100 * used <= NEARLY_FULL_PERCENT * size)) || printf '{"diskNearlyFull":{"usedBytes":%d,"sizeBytes":%d}}\n' "$used" "$size"
}

# watch_disk PORT: runs for ever. Reading the last zxid starts a JVM, so that is done only once the server has failed to
# serve twice, and again only if its files change.
watch_disk() {
  local answer tries=0 rounds=0 listing read_at="" zxid
  while sleep "${DISK_WATCH_SECONDS:-4}"; do
    answer=$(ask "$1" srvr) || answer=
    read_record
    ((rounds++ % 5)) || report_full_disk || true
    if [[ $answer == *"Mode: "* ]]; then
      take_inventory running || true
      clear_set_aside || true
    else
      make_room "$LEAST_FREE_BYTES" || true
    fi
    if [[ $answer && $answer != *"Mode: "* ]]; then tries=$((tries + 1)); else tries=0; fi
    ((tries > 1)) || continue
    listing=$(ls -l --full-time "$FILES" 2>&1) || true
    [[ $listing == "$read_at" ]] || zxid=$(if has_data /data; then last_zxid; else echo blank; fi)
    read_at=$listing
    printf '{"disk":{"freeBytes":%d,"lastZxid":"%s"}}\n' "$(free_bytes)" "$zxid"
  done
}

free_bytes() {
  df --block-size=1 --output=avail /data | tail -n 1
}
