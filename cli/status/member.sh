#!/bin/bash
# member.sh PORT [MOST_WATCHES]. Runs in a member's pod after digest.sh, and prints what the server and its disk have to
# say. Long answers follow in sections, each after a line "== NAME". The watches are listed only if there are at most
# MOST_WATCHES.
readonly port=$1 most_watches=${2:--1}
answer_to() { printf %s "$1" | in_plaintext 127.0.0.1 "$port"; }

for word in srvr conf; do
  answer_to "$word"
  echo
done
verdict=$(compared_with_leader in_plaintext 127.0.0.1 "$port")
echo "Data: $verdict"
answer_to srvr | sed -n 's/^\(Zxid\|Mode\|Outstanding\):/Later \1:/p'
# A member that differs from the leader is compared with the others by a digest, which it notes every 128 transactions.
if [[ $verdict == different ]]; then
  before=$(answer_to hash)
  for ((sent = 0; sent <= DIGEST_INTERVAL; sent++)); do
    [[ $before != *whitelist* && $(answer_to hash) == "$before" ]] || break
    transact in_plaintext 127.0.0.1 "$port"
  done
  answer_to hash
  echo
fi
compgen -G '/data/version-2/[sl]*.*' >/dev/null || echo "Blank: true"
echo "Disk: $(df --block-size=1 --output=used,size /data | tail -n 1)"
echo "Free: $(df --block-size=1 --output=avail /data | tail -n 1)"
[[ ! -e /data/cleared ]] || echo "Cleared: $(cat /data/cleared)"

mntr=$(answer_to mntr | grep -aE 'quota_(count|bytes)_|^zk_(znode_count|approximate_data_size|watch_count)\s')
printf '== mntr\n%s\n== cons\n' "$mntr"
# `cons` lists only the connections of the port that is asked, so it must go to the client port.
if ((port == CLIENT_PORT)); then answer_to cons; else printf cons | over_tls 127.0.0.1 "$CLIENT_PORT"; fi
# The Prometheus provider prints a count as 12.0, and a large one as 1.2E7.
if [[ $mntr$'\n' =~ zk_watch_count.([0-9]+)(\.0)?$'\n' ]] && ((BASH_REMATCH[1] <= most_watches)); then
  printf '\n== wchc\n'
  answer_to wchc
fi
for file in tls.crt ca.crt; do
  [[ ! -e /tls/$file ]] || printf '\n== %s\n%s\n' "$file" "$(sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p' "/tls/$file")"
done
