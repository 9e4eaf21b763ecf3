# shellcheck shell=bash disable=SC2154 # start.sh sets them
# Data that must make way stays on the disk, in /data/set-aside-*. It is deleted only when that frees room which is needed.
readonly DAY_SECONDS=86400

# set_aside WHICH. A disk with no epoch is an adopted one.
set_aside() {
  local folder=$ADOPTED
  [[ ! -e /data/epoch && ! -e $ADOPTED ]] || folder=$(mktemp -u "/data/set-aside-$(date -u +%Y%m%dT%H%M%SZ)-XXX")
  # A folder that another user made can be renamed, but not emptied, or moved into another.
  if has_data /data || [[ -e /data/version-2 && ! -w /data/version-2 ]]; then
    mv -T /data/version-2 "$folder"
    # Its time says when it may be cleared.
    touch "$folder" 2>/dev/null || true
    say INFO "The data $1 is set aside in $folder."
  fi
  rm -rf /data/version-2 /data/initialize /data/zoo.cfg*
  forget_inventory
}

# Prints each folder's time and path, oldest first. One that an adoption found may be another user's, and is left out.
deletable_folders() {
  local folder
  for folder in /data/set-aside-*; do [[ ! -w $folder ]] || stat -c '%Y %n' "$folder"; done | sort -n
}

# freed_by FOLDER...: prints each one's bytes and path. An undo's folder shares files with others, and du counts a file once.
freed_by() {
  local kept=() folder
  for folder in /data/version-2 /data/set-aside-*; do [[ " $* " == *" $folder "* ]] || kept+=("$folder"); done
  { du --block-size=1 --summarize "${kept[@]}" "$@" 2>/dev/null || true; } | tail -n $#
}

total_freed_by() {
  local bytes total=0
  while read -r bytes _; do total=$((total + bytes)); done < <(freed_by "$@")
  echo "$total"
}

used_percent() {
  df --output=pcent /data | tr -dc 0-9
}

# delete_oldest BYTES FOLDER...: deletes the first that frees any room, and fails unless all of them would free BYTES.
delete_oldest() {
  local bytes folder used
  (($# > 1 && $(total_freed_by "${@:2}") >= $1)) || return 1
  while read -r bytes folder; do
    ((bytes > 2 ** 16)) || continue
    used=$(used_percent)
    say WARN "Deleting $folder, since the disk is $used% full."
    rm -rf "$folder" || return 1
    echo "$EPOCHSECONDS $used ${folder##*/}" | put /data/cleared
    return
  done < <(freed_by "${@:2}")
  return 1
}

# For a member that serves. Over 70% full, folders go once they are a day old, and over 90% all but the newest do.
# The file system may be a node's or an NFS server's that others fill, so the folders must add a tenth to the free room.
clear_set_aside() {
  local folders=() all index used
  mapfile -t all < <(deletable_folders)
  [[ ${all[0]:-} && $(recorded clearSetAside) ]] || return 0
  used=$(used_percent)
  for index in "${!all[@]}"; do
    if ((used > 70 && ${all[index]%% *} < EPOCHSECONDS - DAY_SECONDS || used > 90 && index < ${#all[@]} - 1)); then
      folders+=("${all[index]#* }")
    fi
  done
  delete_oldest $(($(free_bytes) / 10)) "${folders[@]}"
}

may_delete() {
  [[ $(recorded clearSetAside) || $(recorded "makeRoom\.$id") ]]
}

# make_room BYTES: for a member that cannot start with less. Only this deletes the newest folder on its first day.
make_room() {
  local folders missing
  while may_delete && missing=$(($1 - $(free_bytes))) && ((missing > 0)); do
    mapfile -t folders < <(deletable_folders | cut -d' ' -f2-)
    delete_oldest "$missing" "${folders[@]}" || break
  done
}

# The steward asks this of a member whose data is damaged. The disk is then blank, so it syncs afresh before it votes.
# If the leader's data cannot be made to fit, the member stops with its own data in place.
set_aside_if_asked() {
  local asked obeyed needed room folders
  asked=$(recorded "setAside\.$id")
  obeyed=$(cat /data/repaired 2>/dev/null) || true
  ((${asked:-0} > ${obeyed:-0})) || return 0
  needed=$(recorded bytesToSync)
  room=$(free_bytes)
  mapfile -t folders < <(deletable_folders | cut -d' ' -f2-)
  if may_delete; then room=$((room + $(total_freed_by /data/version-2 "${folders[@]}"))); fi
  if ((room < ${needed:=0})); then
    say ERROR "Syncing afresh needs $needed bytes, and this disk has room for $room." | tee /dev/termination-log
    exit "$EXIT_DISK_FULL"
  fi
  set_aside "that a repair found damaged"
  # Nothing is deleted unless the others are there to copy from.
  until (($(free_bytes) >= needed)) || has_leader "$(grep '^server\.' <<<"$record")"; do sleep 1; done
  make_room "$needed"
  echo "$asked" | put /data/repaired
}
