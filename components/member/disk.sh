# shellcheck shell=bash
# Watches a member's disk. A server with no quorum answers no question about its data, so that is printed as a line of JSON.

last_zxid() {
  local snapshot logged log
  snapshot=0x0$(newest_first snapshot | sed -n '1s/ .*//p')
  # A crash may leave the newest log with no transaction in it.
  while [[ ! ${logged:-} ]] && read -r _ log; do
    logged=$(zxids_in "$log" | tail -n 1)
  done < <(newest_first log)
  printf 0x%x $((snapshot > ${logged:-0} ? snapshot : ${logged:-0}))
}

# The oldest set-aside folder goes once the disk is over 70% full and it is a day old, or once the disk is over 90% full.
clear_set_aside() {
  local folders=() used time folder
  # One that an adoption found may be another user's, and must not stand in the way of the rest.
  for folder in /data/set-aside-*; do [[ ! -w $folder ]] || folders+=("$folder"); done
  ((${#folders[@]})) || return 0
  read_record
  [[ $(recorded clearSetAside) ]] || return 0
  used=$(df --output=pcent /data | tr -dc 0-9)
  read -r time folder < <(stat -c '%Y %n' "${folders[@]}" | sort -n)
  ((used > 90 || (used > 70 && time < EPOCHSECONDS - 86400))) || return 0
  say WARN "Deleting $folder, since the disk is $used% full."
  rm -rf "$folder"
  echo "$EPOCHSECONDS $used ${folder##*/}" | put /data/cleared
}

# watch_disk PORT: runs for ever. Reading a log costs a JVM, so that waits for a second try, and for the files to change.
watch_disk() {
  local answer tries=0 listing read_at="" zxid
  while sleep 4; do
    answer=$(ask "$1" srvr) || answer=
    [[ $answer != *"Mode: "* ]] || clear_set_aside || true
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
