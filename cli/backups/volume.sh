#!/bin/bash
# list | read NAME FILE | unpack NAME | write NAME MANIFEST SHA256. Runs in a pod that has the backup volume.
# shellcheck source=components/in-cluster/scripts/archive.sh
source /config/archive.sh

case $1 in
  list)
    for file in /backups/*/"$MANIFEST"; do
      printf '%s\t%s\n' "$(basename "${file%/*}")" "$(tr -d '\r\n\t' <"$file")"
    done
    ;;
  read)
    cat "/backups/$2/$3"
    ;;
  unpack)
    [[ -e /backups/$2/$ARCHIVE ]] || fail "The volume holds no backup named $2. If only the bucket does, export it and import it."
    tar -xzf "/backups/$2/$ARCHIVE" -C /scratch version-2
    ;;
  write)
    lock_volume
    [[ ! -e /backups/$2 ]] || fail "The volume already holds a backup named $2."
    mkdir "$PARTIAL"
    cat >"$PARTIAL/$ARCHIVE"
    printf %s "$3" >"$PARTIAL/$MANIFEST"
    [[ $(checksum "$PARTIAL") == "$4" ]] || fail "The upload was cut short. Try again."
    publish "$2"
    ;;
esac
