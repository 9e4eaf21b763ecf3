# shellcheck shell=bash disable=SC2154 # start.sh sets them
# Taking the place of a member of an ensemble that something else made, and giving it back.
readonly ADOPTED=/data/set-aside-adopted

# The old log may have been outside the volume, so the member syncs afresh. Its membership has no version, like that of
# the old members, who would take no part in an election under a higher one.
take_over() {
  if ((disk_epoch < epoch)); then
    set_aside "of the old member"
    echo "$epoch" | put /data/epoch
  fi
  rm -f /data/zoo.cfg*
  membership=/data/zoo.cfg.dynamic
  grep '^server\.' <<<"$record" | put "$membership"
}

# The way back: a member that stops leaves the disk as the old one had it.
give_back_if_asked() {
  [[ -e /data/give-back && -e /data/epoch ]] || return 0
  [[ ! ${server:-} ]] || stop_private
  set_aside "since the adoption"
  [[ ! -e $ADOPTED ]] || mv "$ADOPTED" /data/version-2
  rm -f /data/epoch /data/tls-stage /data/login-stage /data/give-back
}
trap 'give_back_if_asked; exit "$EXIT_STOPPED"' TERM
