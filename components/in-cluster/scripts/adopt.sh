# shellcheck shell=bash disable=SC2154 # start.sh sets them
# What a member does during an adoption: take an old member's place, or give that place back.
readonly ADOPTED=/data/set-aside-adopted

# The member syncs from the others, because the old member's log may have been outside the volume. Its membership has no
# version, like the old members'. They would take no part in an election under a higher version.
take_over() {
  if ((disk_epoch < epoch)); then
    set_aside "of the old member"
    echo "$epoch" | put /data/epoch
  fi
  rm -f /data/zoo.cfg*
  membership=/data/zoo.cfg.dynamic
  grep '^server\.' <<<"$record" | put "$membership"
}

# Rolls the adoption back: if the user has created /data/give-back, a member that stops leaves the disk as the old
# member had it.
give_back_if_asked() {
  [[ -e /data/give-back && -e /data/epoch ]] || return 0
  [[ ! ${server:-} ]] || stop_private
  set_aside "since the adoption"
  [[ ! -e $ADOPTED ]] || mv "$ADOPTED" /data/version-2
  rm -f /data/epoch /data/tls-stage /data/login-stage /data/give-back
}
trap 'give_back_if_asked; exit "$EXIT_STOPPED"' TERM
