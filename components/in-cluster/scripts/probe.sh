#!/bin/bash
# probe.sh alive|ready PORT. It retries for almost 3 s, so that a quick election does not count as a failure.
readonly check=$1 port=$2

answer_to() {
  answer=
  { printf %s "$1" >&3 && read -r -N 65536 -t 2 -u 3 answer; } 2>/dev/null 3<>"/dev/tcp/127.0.0.1/$port"
}

# A server answers `ruok` even without a quorum, so losing the quorum restarts nothing.
alive() {
  answer_to ruok
  [[ $answer == imok* ]]
}

# A server answers `conf` only while it serves. It must also be a voter: listed as a participant, with a weight above 0.
ready() {
  local id=$((${POD_NAME##*-} + 1))
  answer_to conf
  [[ $answer =~ server\.$id=[^$'\n']*:participant && $answer != *"weight.$id=0"* ]]
}

deadline=$((${EPOCHREALTIME//[!0-9]/} + 2700000))
until if [[ $check == ready ]]; then ready; else alive; fi; do
  if ((${EPOCHREALTIME//[!0-9]/} > deadline)); then
    case $answer in
      "") echo "ZooKeeper does not answer yet." ;;
      *serverId*) echo "ZooKeeper is serving, but this member is not a voter." ;;
      *) echo "$answer" ;;
    esac
    exit 1
  fi
  sleep 0.1
done
