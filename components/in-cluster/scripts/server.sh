# shellcheck shell=bash
# How to run a ZooKeeper server from a folder. Shared by members, backups and restores.
set -euo pipefail
shopt -s nullglob
# shellcheck source=/dev/null # common/contract/script-constants.ts writes it
source /config/constants.sh
# shellcheck source=components/in-cluster/scripts/logins.sh
source /config/logins.sh

# say LEVEL WORDS: logs one line. The words must hold no quotes or backslashes.
say() {
  if [[ ${LOG_FORMAT:-} == json ]]; then
    printf '{"time":"%(%FT%T%z)T","level":"%s","logger":"start","message":"%s"}\n' -1 "$1" "$2"
  else
    echo "$2"
  fi
}

fail() {
  echo "$*" >/dev/termination-log
  say ERROR "$*" >&2
  exit 1
}

# ask PORT WORD: prints the local server's answer to a four-letter word.
ask() {
  { printf %s "$2" >&3 && timeout 5 cat <&3; } 2>/dev/null 3<>"/dev/tcp/127.0.0.1/$1"
}

# Reads the steward's record in one go, since the kubelet may swap the file at any time.
read_record() {
  record=$(cat /record/boot 2>/dev/null) || record=
}

recorded() {
  sed -n "s/^$1=//p" <<<"$record"
}

has_data() {
  local files=("$1"/version-2/{snapshot,log}.*)
  ((${#files[@]} > 0))
}

# put FILE: replaces FILE with standard input, whole or not at all.
put() {
  cat >"$1.new" && sync "$1.new" && mv "$1.new" "$1" && sync "${1%/*}"
}

# ZooKeeper needs the key and the certificate in one file, and the key as PKCS#8. It reloads the files when they are
# renamed into place.
copy_certificate() {
  local name
  mkdir -p /tmp/tls
  { openssl pkey -in /tls/tls.key && cat /tls/tls.crt; } >/tmp/keystore.pem || return
  cat /tls/ca.crt >/tmp/truststore.pem || return
  for name in keystore.pem truststore.pem; do
    cmp -s "/tmp/$name" "/tmp/tls/$name" || mv -f "/tmp/$name" "/tmp/tls/$name"
  done
}

# quorum_tls STAGE: prints the TLS settings between members. A member can talk to members in the same or a neighbouring
# stage.
quorum_tls() {
  [[ -e /tls/tls.crt ]] || return 0
  case $1 in
    accept) echo portUnification=true ;;
    prefer) printf '%s\n' portUnification=true sslQuorum=true ;;
    require) echo sslQuorum=true ;;
  esac
}

# configure DIR MEMBERSHIP_FILE SETTINGS_FILE TLS_STAGE LOGIN_STAGE
# Writes zoo.cfg into DIR. It must be writable, because ZooKeeper rewrites it at each change of voters.
configure() {
  { cat "$3" && quorum_tls "$4" && quorum_login "$5" && printf '%s\n' "dataDir=$1" "dynamicConfigFile=$2"; } |
    put "$1/zoo.cfg"
}

# exec_server DIR [JVM flags]
exec_server() {
  exec java @/config/jvm.args "-Djava.security.auth.login.config=$JAAS_FILE" "${@:2}" -cp "$PWD/lib/*:/tmp/classes" \
    org.apache.zookeeper.server.quorum.QuorumPeerMain "$1/zoo.cfg"
}

# start_private DIR ID SERVER_LINES TLS_STAGE LOGIN_STAGE [PASSWORD_FILE]
# Starts a server that no client can reach, and sets $server to its pid.
start_private() {
  write_jaas_file "${6:-}"
  echo "$2" >"$1/myid"
  echo "$3" >"$1/zoo.cfg.dynamic"
  configure "$1" "$1/zoo.cfg.dynamic" <(cat /config/private.cfg && echo "clientPort=$PRIVATE_PORT") "$4" "$5"
  exec_server "$1" &
  server=$!
}

# has_leader SERVER_LINES: whether one of these servers leads. Only a leader listens on its peer port.
has_leader() {
  local line
  while read -r line; do
    [[ $line =~ =\[?([^]]*)\]?:([0-9]+):[0-9]+(:participant)?$ ]] || continue
    # shellcheck disable=SC2016 # the inner shell expands them
    timeout 2 bash -c ': <>"/dev/tcp/$0/$1"' "${BASH_REMATCH[@]:1:2}" 2>/dev/null && return
  done <<<"$1"
  return 1
}

# await_serving [SERVER_LINES]: sets $srvr to the server's answer, or $trouble to why there is none.
# A server that runs out of memory may exit 0, so only its answer counts.
await_serving() {
  local began=$SECONDS led=$SECONDS
  trouble=
  until srvr=$(ask "$PRIVATE_PORT" srvr) && [[ $srvr == *"Mode: "* ]]; do
    # The leader is checked only once the start is slow, since it logs each such connection as an error.
    if [[ ! ${1:-} ]] || { ((SECONDS > led + 10)) && has_leader "$1"; }; then led=$SECONDS; fi
    ((SECONDS < led + 20)) || trouble="no leader can be reached"
    ((SECONDS < began + TIMEOUT_SECONDS)) || trouble="it took more than $TIMEOUT_SECONDS s"
    kill -0 "$server" 2>/dev/null || trouble="the server stopped, as it does when the data does not fit its heap or disk"
    [[ ! $trouble ]] || return 1
    sleep 0.2
  done
}

stop_private() {
  kill -KILL "$server" 2>/dev/null || true
  wait "$server" 2>/dev/null || true
}

# follow_ensemble DIR SERVER_LINES TLS_STAGE LOGIN_STAGE [PASSWORD_FILE]
# Joins an ensemble without a vote, and returns once DIR holds all its data.
follow_ensemble() {
  rm -rf "$1"
  mkdir -p "$1"
  start_private "$1" "$COPIER_SERVER_ID" "$2"$'\n'"server.$COPIER_SERVER_ID=localhost:$PEER_PORT:$ELECTION_PORT:observer" "${@:3}"
  await_serving "$2"
}

copy_ensemble() {
  local status=0
  follow_ensemble "$@" || status=1
  stop_private
  return "$status"
}

trap 'exit "$EXIT_STOPPED"' TERM
[[ ! -e /tls/tls.crt ]] || copy_certificate || fail "The TLS Secret needs tls.crt, ca.crt and an unencrypted tls.key."
