#!/bin/bash
# list | read NAME FILE | write NAME MANIFEST. Runs in a pod that has the backup volume.
# shellcheck source=components/member/archive.sh
source /config/archive.sh

case $1 in
  list)
    list_backups | while read -r name; do
      printf '%s\t%s\n' "$name" "$(tr -d '\n\t' <"/backups/$name/manifest.json")"
    done
    ;;
  read)
    cat "/backups/$2/$3"
    ;;
  write)
    lock_volume
    [[ ! -e /backups/$2 ]] || fail "The volume already holds a backup named $2."
    mkdir "$PARTIAL"
    cat >"$PARTIAL/data.tar.gz"
    printf %s "$3" >"$PARTIAL/manifest.json"
    [[ $(checksum "$PARTIAL") == "$(field "$PARTIAL" sha256)" ]] || fail "The upload was cut short. Try again."
    publish "$2"
    ;;
esac
