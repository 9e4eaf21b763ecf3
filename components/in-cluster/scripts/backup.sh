#!/bin/bash
# backup.sh [before-update | before-restore]: takes a backup.
#
# 1. Join the ensemble as an observer, which copies the leader's data.
# 2. Check that a majority of the voters holds the same data.
# 3. Write the archive, and prove it by starting a server from it.
# 4. Write the manifest, and only then publish the backup.
# shellcheck source=components/in-cluster/scripts/archive.sh
source /config/archive.sh
# shellcheck source=components/in-cluster/scripts/digest.sh
source /config/digest.sh

readonly reason=${1:-}

# Whether the copy and a majority of the voters are like the leader. The leader may be the one member that has lost
# data. This is the case of common/diagnosis/synced.ts in which the leader is synced.
most_voters_agree() {
  local host verdict voters=0 same=0
  [[ $(compared_with_leader in_plaintext 127.0.0.1 "$PRIVATE_PORT") == same ]] || return 1
  while IFS='=:' read -r _ host _; do
    verdict=
    # While TLS is turned on or off, some members speak it and some do not.
    [[ ! -e /tls/tls.crt ]] || verdict=$(compared_with_leader over_tls "$host" "$CLIENT_PORT")
    [[ ${verdict:-$(compared_with_leader in_plaintext "$host" "$CLIENT_PORT")} != same ]] || same=$((same + 1))
    voters=$((voters + 1))
  done <<<"$servers"
  ((same >= MAJORITY_OF[voters]))
}

trap 'fail "The backup was stopped before it ended."' TERM
lock_volume

read_record
servers=$(grep '^server\.' <<<"$record") || fail "The ensemble has no voters to copy from."
began=$(date -u +%Y-%m-%dT%H:%M:%SZ)
name=${began//[-:]/}${reason:+-$reason}
follow_ensemble /scratch/copy "$servers" "$(recorded tls)" "$(recorded peerLogin)" ||
  fail "Could not copy the data: $trouble."
# The check is skipped during an adoption, since old members may not answer it. It is tried twice, to outlast an
# election.
[[ $(recorded adopting) ]] || most_voters_agree || { sleep 3 && most_voters_agree; } ||
  fail "The copy was not kept: most voters hold other data than the leader, or do not answer."
stop_private
zxid=$(sed -n 's/^Zxid: //p' <<<"$srvr")

error=$({ mkdir "$PARTIAL" && tar -C /scratch/copy -c version-2 | gzip -1 >"$PARTIAL/$ARCHIVE"; } 2>&1) ||
  fail "Could not write the backup: $error"
rm -rf /scratch/copy

{ unpack "$PARTIAL" && boot localhost off; } || fail "The copy does not load, so it was not kept: $trouble."
stop_private

error=$(
  cat 2>&1 >"$PARTIAL/$MANIFEST" <<EOF
{
  "format": $BACKUP_FORMAT,
  "name": "$name",
  "time": "$began",
  "zxid": "$zxid",
  "znodes": $(sed -n 's/^Node count: //p' <<<"$srvr"),
  "zookeeperVersion": "$(sed -n 's/^Zookeeper version: \([0-9.]*\).*/\1/p' <<<"$srvr")",
  "bytes": $(stat -c %s "$PARTIAL/$ARCHIVE"),
  "sha256": "$(checksum "$PARTIAL")"
}
EOF
) || fail "Could not write the backup: $error"

publish "$name"
printf %s "$name" >/scratch/taken
