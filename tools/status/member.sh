#!/bin/bash
# member.sh PORT. Runs in a member's pod, and prints what the server and its disk have to say.
for word in srvr conf; do
  { printf %s "$word" >&3 && timeout 5 cat <&3; } 2>/dev/null 3<>"/dev/tcp/127.0.0.1/$1"
  echo
done
echo "Disk: $(df --block-size=1 --output=used,size /data | tail -n 1)"
