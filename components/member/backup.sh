#!/bin/bash
# backup.sh [before-update|before-restore]: copies the ensemble, proves that the copy loads, and only then keeps it.
# shellcheck source=components/member/archive.sh
source /config/archive.sh

readonly reason=${1:-}

trap 'fail "The backup was stopped before it ended."' TERM
lock_volume

read_record
servers=$(grep '^server\.' <<<"$record") || fail "The ensemble has no voters to copy from."
began=$(date -u +%Y-%m-%dT%H:%M:%SZ)
name=${began//[-:]/}${reason:+-$reason}
copy_ensemble /scratch/copy "$servers" "$(recorded tls)" || fail "Could not copy the data: $trouble."
zxid=$(sed -n 's/^Zxid: //p' <<<"$srvr")

error=$({ mkdir "$PARTIAL" && tar -C /scratch/copy -c version-2 | gzip -1 >"$PARTIAL/data.tar.gz"; } 2>&1) ||
  fail "Could not write the backup: $error"
rm -rf /scratch/copy

boot "$PARTIAL" localhost off || fail "The copy does not load, so it was not kept: $trouble."
stop_private

error=$(
  cat 2>&1 >"$PARTIAL/manifest.json" <<EOF
{
  "format": $FORMAT,
  "name": "$name",
  "time": "$began",
  "zxid": "$zxid",
  "znodes": $(sed -n 's/^Node count: //p' <<<"$srvr"),
  "zookeeperVersion": "$(sed -n 's/^Zookeeper version: \([0-9.]*\).*/\1/p' <<<"$srvr")",
  "bytes": $(stat -c %s "$PARTIAL/data.tar.gz"),
  "sha256": "$(checksum "$PARTIAL")"
}
EOF
) || fail "Could not write the backup: $error"

publish "$name"

# The backup about to be restored must not be pushed out by this one.
if [[ $reason != before-restore ]]; then
  list_backups | head -n "-$KEEP" | while read -r old; do
    mv -T "/backups/$old" "$PARTIAL"
    rm -rf "$PARTIAL"
  done
fi
echo "Took the backup $name." | tee /dev/termination-log
