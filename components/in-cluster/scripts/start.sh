#!/bin/bash
# start.sh [JVM flags]: starts a member from the membership on its disk if it has one, else as the steward's record says.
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

# Not from the config, where changing the steward's timeout would restart the members.
readonly TIMEOUT_SECONDS=3000
readonly id=$((${POD_NAME##*-} + 1)) host=$POD_NAME.$SERVICE_DOMAIN

# An election waits for its name look-ups, and takes the last known address if one fails. So they fail in 2 s, not in 20.
export RES_OPTIONS=${RES_OPTIONS-timeout:1 attempts:1}

on_exit() {
  local status=$?
  [[ ! ${server:-} ]] || stop_private
  take_inventory stopped || true
  # Connections are refused while the pod lingers. Once its network has gone they hang, unless the steward has taken
  # the pod out of its Service. In a drain nobody does that, but by then the member's clients have found another.
  ((status != EXIT_STOPPED)) || sleep "$LINGER_SECONDS"
  # Whatever fails first on a full disk says little about the cause.
  ((status == EXIT_STOPPED || status == EXIT_NOT_FOUNDED || $(free_bytes) >= LEAST_FREE_BYTES)) || exit "$EXIT_DISK_FULL"
}
rm -f "$LOADED"
trap on_exit EXIT

# Opening a UDP socket sends nothing.
resolves() {
  { : >"/dev/udp/$host/$PEER_PORT"; } 2>/dev/null
}

# The epoch is above any that a client has seen. The marker is written last, so a crash repeats the whole step.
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
  # The order accepts this disk's data as it is.
  forget_inventory
  if [[ $source ]]; then
    set_aside "from before epoch $epoch"
    mv /data/incoming/version-2 /data
    rm -rf /data/incoming
  fi
  if has_data /data; then
    # A member that synced by log from here could keep later data of its own.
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

# As an observer, under a version below the founder's: it takes the real membership from the others and has no say.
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

# A member that was down when it lost its vote still lists itself, and could form a quorum with others that have left.
has_left() {
  grep -q '^server\.' <<<"$record" && ! grep -q "^server\.$id=" <<<"$record"
}

# What a container that was killed may have left.
reveal
rm -rf /data/incoming
[[ ! -e /data/epoch ]] || rm -f /data/version-2/snapshot.*.tmp

disk_id=$(cat /data/myid 2>/dev/null) || disk_id=$id
[[ $disk_id == "$id" ]] || fail "This disk belongs to server id $disk_id, but $POD_NAME is server id $id."
[[ -e /data/myid ]] || echo "$id" | put /data/myid
disk_epoch=$(cat /data/epoch 2>/dev/null) || disk_epoch=0
flags=()

# ZooKeeper looks its own name up once. A leader that failed to takes the next change of voters for a change of address.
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
  # Founding twice would make two leaders, and this pod's copy of the record may be old.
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

# The disk remembers the stages, for when the record has been deleted.
[[ ! $(recorded tls) ]] || recorded tls | put /data/tls-stage
[[ ! $(recorded peerLogin) ]] || recorded peerLogin | put /data/login-stage
configure /data "$membership" /config/zoo.cfg "$(cat /data/tls-stage 2>/dev/null)" "$(cat /data/login-stage 2>/dev/null)"

write_jaas_file
mkdir -p /tmp/classes
base64 --decode /config/LoginProvider.base64 >/tmp/classes/LoginProvider.class

# Through a file, since arguments can be read by anyone on the node.
digest=$({ printf super: && cat /admin/password; } | openssl sha1 -binary | base64)
(umask 077 && echo "-Dzookeeper.DigestAuthenticationProvider.superDigest=super:$digest" >/tmp/admin.args)

# ZooKeeper's own watcher misses the way a Secret volume is updated.
if [[ -e /tls/tls.crt ]]; then
  while sleep 10; do copy_certificate || true; done &
fi

[[ ! -e /config/krb5.conf ]] || flags+=(-Djava.security.krb5.conf=/config/krb5.conf)

watch_disk "$PLAINTEXT_PORT" &

# On SIGTERM this shell kills the server at once. ZooKeeper has nothing to save at shutdown, and a JVM that
# got the signal itself would hold its clients' and peers' connections open for another 0.3 s without answering.
run_member "$@" @/tmp/admin.args "${flags[@]}"
