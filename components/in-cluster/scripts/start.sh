#!/bin/bash
# start.sh [JVM flags]: starts a member. The first of these that applies decides how:
#
# 1. The disk is from the record's epoch and lists this member as a voter: start from the disk's own membership.
# 2. The record names this member as the founder: start a new epoch, from its own data or from the source pod's.
# 3. An adoption is under way: take the old member's place.
# 4. The record lists voters: join them without a vote, and set aside any data of an older epoch.
# 5. Otherwise, wait for the steward to write the record.
# shellcheck source=components/in-cluster/scripts/server.sh
source /config/server.sh
# shellcheck source=components/in-cluster/scripts/snapshots.sh
source /config/snapshots.sh
# shellcheck source=components/in-cluster/scripts/inventory.sh
source /config/inventory.sh
# shellcheck source=components/in-cluster/scripts/set-aside.sh
source /config/set-aside.sh
# shellcheck source=components/in-cluster/scripts/disk.sh
source /config/disk.sh
# shellcheck source=components/in-cluster/scripts/adopt.sh
source /config/adopt.sh

# This does not come from the config, or changing the steward's timeout would restart the members.
readonly TIMEOUT_SECONDS=3000
readonly id=$((${POD_NAME##*-} + 1)) host=$POD_NAME.$SERVICE_DOMAIN

# Name look-ups fail after 2 s, and not after 20. An election waits for them, and uses the last known address if one
# fails.
export RES_OPTIONS=${RES_OPTIONS-timeout:1 attempts:1}

on_exit() {
  local status=$?
  [[ ! ${server:-} ]] || stop_private
  take_inventory stopped || true
  # Keep the pod's network up for a moment, so that connections are refused and do not hang, until kube-proxy has
  # dropped the pod from its Service. In a drain nobody drops it, but by then the member's clients have moved to another
  # member.
  ((status != EXIT_STOPPED)) || sleep "$LINGER_SECONDS"
  # If the disk is full, report that. The error that it caused first says little.
  ((status == EXIT_STOPPED || status == EXIT_NOT_FOUNDED || $(free_bytes) >= LEAST_FREE_BYTES)) || exit "$EXIT_DISK_FULL"
}
rm -f "$LOADED"
trap on_exit EXIT

# Whether this member's own name resolves. Opening a UDP socket sends nothing.
resolves() {
  { : >"/dev/udp/$host/$PEER_PORT"; } 2>/dev/null
}

# Makes this member the only voter of a new epoch, which is above any that a client has seen. /data/epoch is written
# last, so after a crash the whole step is repeated.
found() {
  local source accepted
  source=$(sed -n 's/^source\./server./p' <<<"$record")
  if [[ $source ]]; then
    if ! copy_ensemble /data/incoming "$source" "$(recorded tls)" require; then
      rm -rf /data/incoming
      fail "Could not copy the data from ${source//$'\n'/, }: $trouble."
    fi
  elif ! has_data /data && [[ $(recorded blank) != true ]]; then
    fail "This disk is blank, so the ensemble cannot be rebuilt from it. Name another member in recovery.fromMember."
  fi
  # From here the disk belongs to no epoch, so it cannot start in the old one if the order is withdrawn.
  echo 0 | put /data/epoch
  # The order accepts this disk's data as it is, even if some is missing.
  forget_inventory
  if [[ $source ]]; then
    set_aside "from before epoch $epoch"
    mv /data/incoming/version-2 /data
    rm -rf /data/incoming
  fi
  if has_data /data; then
    # Send joiners a whole snapshot. A member that synced by log could keep later data of its own.
    flags+=(-Dzookeeper.forceSnapshotSync=true)
  fi
  mkdir -p /data/version-2
  accepted=$(cat /data/version-2/acceptedEpoch 2>/dev/null) || accepted=0
  has_data /data || touch /data/initialize
  printf %s $((accepted > epoch ? accepted : epoch)) | put /data/version-2/acceptedEpoch
  put /data/version-2/currentEpoch </data/version-2/acceptedEpoch
  rm -f /data/zoo.cfg*
  membership=$(printf '/data/zoo.cfg.dynamic.%x00000001' "$epoch")
  recorded founderLine | put "$membership"
  configure /data "$membership" /config/zoo.cfg "$(recorded tls)" "$(recorded peerLogin)"
  echo "$epoch" | put /data/epoch
}

# Joins as an observer, under a membership version below the founder's. The member then takes the real membership from
# the others, and has no vote.
join() {
  local others
  others=$(grep '^server\.' <<<"$record" | grep -v "^server\.$id=") ||
    fail "This disk is blank, and no other member has the data. Restore a backup with recovery.restore."
  if ((disk_epoch < epoch)); then
    set_aside "from before epoch $epoch"
    echo "$epoch" | put /data/epoch
  fi
  rm -f /data/zoo.cfg*
  membership=$(printf '/data/zoo.cfg.dynamic.%x00000000' "$epoch")
  printf '%s\n' "$others" "server.$id=$host:$PEER_PORT:$ELECTION_PORT:observer" | put "$membership"
}

is_listed_on_disk() {
  membership=$(sed -n 's/^dynamicConfigFile=//p' /data/zoo.cfg 2>/dev/null) &&
    grep -qs "^server\.$id=.*:participant" "$membership" &&
    { has_data /data || [[ -e /data/initialize ]]; }
}

# Whether the record's voters leave this member out. A member that was down when it lost its vote still lists itself,
# and could form a quorum with others that have left.
has_left() {
  grep -q '^server\.' <<<"$record" && ! grep -q "^server\.$id=" <<<"$record"
}

# Clean up what a killed container may have left.
reveal
rm -rf /data/incoming
[[ ! -e /data/epoch ]] || rm -f /data/version-2/snapshot.*.tmp

disk_id=$(cat /data/myid 2>/dev/null) || disk_id=$id
[[ $disk_id == "$id" ]] || fail "This disk belongs to server id $disk_id, but $POD_NAME is server id $id."
[[ -e /data/myid ]] || echo "$id" | put /data/myid
disk_epoch=$(cat /data/epoch 2>/dev/null) || disk_epoch=0
flags=()

# ZooKeeper looks its own name up only once. If that fails, then as leader it would take the next change of voters for a
# change of its address.
if ! resolves; then
  say INFO "Waiting for DNS to resolve $host."
  until resolves; do sleep 0.5; done
fi

while true; do
  read_record
  epoch=$(recorded epoch)
  set_aside_if_asked
  make_room "$LEAST_FREE_BYTES"
  if ((disk_epoch >= ${epoch:=0})) && is_listed_on_disk && ! has_left; then
    break
  # A pod never founds the same epoch twice, which would make two leaders. Its copy of the record may be out of date.
  elif ((disk_epoch < epoch)) && [[ $(recorded founder) == "$id" && ! -e /tmp/served-$epoch ]]; then
    withdrawn_to=$(recorded withdrawnTo)
    ((disk_epoch > ${withdrawn_to:--1})) || exit "$EXIT_NOT_FOUNDED"
    found
    break
  elif [[ $(recorded adopting) ]]; then
    take_over
    break
  elif grep -q '^server\.' <<<"$record"; then
    join
    break
  fi
  [[ ${waiting:-} ]] || say INFO "Waiting for the steward to name the voters."
  waiting=true
  sleep 0.2
done

touch "/tmp/served-$(cat /data/epoch 2>/dev/null)"

# The disk remembers the stages, in case the record is deleted.
[[ ! $(recorded tls) ]] || recorded tls | put /data/tls-stage
[[ ! $(recorded peerLogin) ]] || recorded peerLogin | put /data/login-stage
configure /data "$membership" /config/zoo.cfg "$(cat /data/tls-stage 2>/dev/null)" "$(cat /data/login-stage 2>/dev/null)"

write_jaas_file
mkdir -p /tmp/classes
base64 --decode /config/LoginProvider.base64 >/tmp/classes/LoginProvider.class

# The digest is passed in a file, since anyone on the node can read a process's arguments.
digest=$({ printf super: && cat /admin/password; } | openssl sha1 -binary | base64)
(umask 077 && echo "-Dzookeeper.DigestAuthenticationProvider.superDigest=super:$digest" >/tmp/admin.args)

# The certificate is copied every 10 s, because ZooKeeper's own watcher does not notice when a Secret volume is updated.
if [[ -e /tls/tls.crt ]]; then
  while sleep 10; do copy_certificate || true; done &
fi

[[ ! -e /config/krb5.conf ]] || flags+=(-Djava.security.krb5.conf=/config/krb5.conf)

watch_disk "$PLAINTEXT_PORT" &

# On SIGTERM this shell kills the server at once. ZooKeeper has nothing to save at shutdown, and a JVM that
# got the signal itself would hold its clients' and peers' connections open for another 0.3 s without answering.
run_member "$@" @/tmp/admin.args "${flags[@]}"
