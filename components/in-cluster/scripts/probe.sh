#!/bin/bash
# probe.sh alive|ready PORT. Asks again for a moment, so that a quick election does not count as a failure.
readonly check=$1 port=$2

answer_to() {
  answer=
  { printf %s "$1" >&3 && read -r -N 65536 -t 2 -u 3 answer; } 2>/dev/null 3<>"/dev/tcp/127.0.0.1/$port"
}

# Answered with no quorum too, so losing the quorum restarts nothing.
alive() {
  answer_to ruok
  [[ $answer == imok* ]]
}

# Answered only while serving. A server that is not in the membership, or has no weight there, follows without a vote.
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
