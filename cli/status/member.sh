#!/bin/bash
# member.sh PORT. Runs in a member's pod after digest.sh, and prints what the server and its disk have to say.
for word in srvr conf; do
  printf %s "$word" | in_plaintext 127.0.0.1 "$1"
  echo
done
echo "Data: $(compared_with_leader in_plaintext 127.0.0.1 "$1")"
echo "Disk: $(df --block-size=1 --output=used,size /data | tail -n 1)"
echo "Free: $(df --block-size=1 --output=avail /data | tail -n 1)"
[[ ! -e /data/cleared ]] || echo "Cleared: $(cat /data/cleared)"
printf mntr | in_plaintext 127.0.0.1 "$1" | grep -a '_quota_.*_per_namespace' || true
