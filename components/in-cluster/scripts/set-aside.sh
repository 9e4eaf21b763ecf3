# shellcheck shell=bash disable=SC2154 # start.sh sets them
# Data that must make way is not deleted, but moved to /data/set-aside-*. Such a folder is deleted only to free space
# that is needed.
readonly DAY_SECONDS=86400

# set_aside WHICH: moves the data aside. WHICH describes it in the log. A disk with no epoch file is one that is being
# adopted.
set_aside() {
  local folder=$ADOPTED
  [[ ! -e /data/epoch && ! -e $ADOPTED ]] || folder=$(mktemp -u "/data/set-aside-$(date -u +%Y%m%dT%H%M%SZ)-XXX")
  # A folder that another user created can be renamed, but neither emptied nor moved into another folder.
  if has_data /data || [[ -e /data/version-2 && ! -w /data/version-2 ]]; then
    mv -T /data/version-2 "$folder"
    # The folder's time decides when it may be deleted.
    touch "$folder" 2>/dev/null || true
    say INFO "The data $1 is set aside in $folder."
  fi
  rm -rf /data/version-2 /data/initialize /data/zoo.cfg*
  forget_inventory
}

# Prints each folder's time and path, oldest first. A folder from an adoption may belong to another user, and is then
# left out.
deletable_folders() {
  local folder
  for folder in /data/set-aside-*; do [[ ! -w $folder ]] || stat -c '%Y %n' "$folder"; done | sort -n
}

# freed_by FOLDER...: prints how many bytes deleting each folder would free, and its path. An undo's folder shares files
# with others, so du is given the folders that stay first.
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

# delete_oldest BYTES FOLDER...: deletes the first folder that frees any space. It fails unless all of them together
# would free BYTES.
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

# Frees space on a serving member. Over 70% full, folders are deleted once they are a day old. Over 90%, all but the
# newest are. The file system may be shared, and filled by others. So nothing is deleted unless it would add a tenth to
# the free space.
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

# make_room BYTES: frees space for a member that cannot start with less. Only this deletes the newest folder on its
# first day.
make_room() {
  local folders missing
  while may_delete && missing=$(($1 - $(free_bytes))) && ((missing > 0)); do
    mapfile -t folders < <(deletable_folders | cut -d' ' -f2-)
    delete_oldest "$missing" "${folders[@]}" || break
  done
}

# Sets the data aside if the steward has found it damaged. The disk is then blank, so the member syncs from the leader
# before it votes. If the leader's data would not fit, the member stops and keeps its own data.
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
    say ERROR "Syncing from scratch needs $needed bytes, and this disk has room for $room." | tee /dev/termination-log
    exit "$EXIT_DISK_FULL"
  fi
  set_aside "that a repair found damaged"
  # Nothing is deleted until there is a leader to copy from.
  until (($(free_bytes) >= needed)) || has_leader "$(grep '^server\.' <<<"$record")"; do sleep 1; done
  make_room "$needed"
  echo "$asked" | put /data/repaired
}
