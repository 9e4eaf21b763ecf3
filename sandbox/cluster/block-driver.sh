#!/usr/bin/env bash
# The FlexVolume driver of block volumes. Since it can attach, Kubernetes gives each volume to one node at a time.
set -euo pipefail
source "$(dirname "$(realpath "$0")")/../common.sh"

# Kubernetes reads this answer from both streams together, so nothing else may be printed.
answer() {
  jq -cn --arg status "$1" --arg message "${2:-}" '{$status, $message}'
  [[ $1 == Success ]]
  exit
}

attempt() {
  local printed
  printed=$("$@" 2>&1) || answer Failure "$printed"
}

read_options() {
  read -r name attach_failures expansion < <(
    jq -r '[."kubernetes.io/pvOrVolumeName", .attachFailures // 0, .expansion] | @tsv' <<<"$1"
  )
  folder=$STATE/volumes/$name block=$STATE/blocks/$name
}

disk_size() { stat -c %s "$block/image"; }

case $1 in
  init)
    echo '{"status": "Success", "capabilities": {"attach": true, "selinuxRelabel": false, "supportsMetrics": true}}'
    exit
    ;;
  attach)
    read_options "$2"
    echo "$3" >>"$block/attempts"
    (($(wc -l <"$block/attempts") > attach_failures)) || answer Failure "rpc error: code = DeadlineExceeded"
    ;;
  mount)
    read_options "$3"
    disk_size >"$block/size-when-mounted"
    attempt mount --bind "$folder" "$2"
    ;;
  expandfs)
    read_options "$2"
    [[ $expansion != remount || $(<"$block/size-when-mounted") == "$(disk_size)" ]] ||
      answer Failure "rpc error: code = FailedPrecondition desc = the volume is in use"
    attempt xfs_growfs "$folder"
    ;;
  detach | waitforattach | mountdevice) ;;
  *) answer "Not supported" ;;
esac
answer Success
