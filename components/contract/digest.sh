# shellcheck shell=bash
# Each transaction carries the digest of the leader's tree, and a server counts those that differ from its own.

# in_plaintext HOST PORT: sends standard input, and prints the answer.
in_plaintext() {
  { cat >&3 && timeout 5 cat <&3; } 2>/dev/null 3<>"/dev/tcp/$1/$2" || true
}

over_tls() {
  timeout 5 openssl s_client -quiet -connect "$1:$2" -cert /tmp/tls/keystore.pem -cert_chain /tls/tls.crt 2>/dev/null || true
}

# A request for a session and one to close it: two transactions that need no password and leave nothing behind.
empty_session() {
  printf '\0\0\0\x2d'
  printf '\0%.0s' {1..27}
  printf '\x10'
  printf '\0%.0s' {1..17}
  # A local session is no transaction until it asks for an ephemeral znode. This one exists, so it is not made.
  if grep -qsx localSessionsEnabled=true /config/private.cfg; then
    printf '\0\0\0\x22\0\0\0\x01\0\0\0\x01\0\0\0\x0a/zookeeper\0\0\0\0\0\0\0\0\0\0\0\x01'
  fi
  printf '\0\0\0\x08\0\0\0\x02\xff\xff\xff\xf5'
}

mismatches() {
  printf mntr | "$@" | tr -d '\0' | sed -n 's/^zk_digest_mismatches_count\t//p'
}

# compared_with_leader in_plaintext|over_tls HOST PORT: prints "same" or "different", or nothing unless the server serves.
compared_with_leader() {
  local before after
  before=$(mismatches "$@")
  [[ $before && $(empty_session | "$@" | wc -c) -gt 0 ]] || return 0
  after=$(mismatches "$@")
  if [[ $after == "$before" ]]; then echo same; elif [[ $after ]]; then echo different; fi
}
