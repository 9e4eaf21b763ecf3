# shellcheck shell=bash
# Compares a server's data with the leader's. Each transaction carries the digest of the leader's tree, and a server
# counts the digests that differ from its own. So these functions cause a transaction, and see whether that count rises.

# in_plaintext HOST PORT: sends standard input, and prints the answers as they come.
in_plaintext() {
  { cat <&0 >&3 & timeout 5 cat <&3; } 2>/dev/null 3<>"/dev/tcp/$1/$2" || true
}

over_tls() {
  timeout 5 openssl s_client -quiet -connect "$1:$2" -cert /tmp/tls/keystore.pem -cert_chain /tls/tls.crt 2>/dev/null || true
}

# send_numbers NUMBER...: prints each as a 32-bit integer of ZooKeeper's protocol. The numbers must be below 65536.
send_numbers() {
  local number bytes
  for number; do
    printf -v bytes '\\0\\0\\x%x\\x%x' $((number >> 8)) $((number & 255))
    printf %b "$bytes"
  done
}

# Prints the text in the server's next answer, and fails if there is no answer.
next_answer() {
  local size
  size=$(od -An -N4 -td4 --endian=big) && [[ $size ]] && head -c $((size)) | tr -dc '[:print:]'
}

md5_hex() { md5sum | cut -c-32; }

send_sasl() { send_numbers $((12 + ${#1})) 1 102 ${#1} && printf %s "$1"; }

# Logs in by SASL DIGEST-MD5 (RFC 2831), as the user "member". A server that has no logins sends no challenge.
log_in() {
  local challenge nonce secret target response realm=zk-sasl-md5 own_nonce=$RANDOM$RANDOM$RANDOM
  send_sasl "" && challenge=$(next_answer) || return
  [[ $challenge =~ nonce=\"([^\"]*)\" ]] || return 0
  nonce=${BASH_REMATCH[1]}
  secret=$({ printf %s "member:$realm:$(</peer-login/password)" | openssl md5 -binary && printf %s ":$nonce:$own_nonce"; } | md5_hex)
  target=$(printf %s "AUTHENTICATE:zookeeper/$realm" | md5_hex)
  response=$(printf %s "$secret:$nonce:00000001:$own_nonce:auth:$target" | md5_hex)
  send_sasl "username=\"member\",realm=\"$realm\",nonce=\"$nonce\",cnonce=\"$own_nonce\",nc=00000001,qop=auth,digest-uri=\"zookeeper/$realm\",response=$response"
}

# Opens a session and closes it: two transactions that leave nothing behind. It prints the requests, and reads the
# answers.
empty_session() {
  send_numbers 45 0 0 0 0 0 0 16 0 0 0 0 && printf '\0'
  next_answer >/dev/null || return
  if grep -qsx password /config/client-login; then log_in || return; fi
  # A local session causes no transaction until it asks for an ephemeral znode. /zookeeper exists, so nothing is
  # created.
  if grep -qsx localSessionsEnabled=true /config/private.cfg; then
    send_numbers 34 1 1 10 && printf /zookeeper && send_numbers 0 0 1
  fi
  printf '\0\0\0\x08\0\0\0\x02\xff\xff\xff\xf5'
  cat >/dev/null
}

# transact in_plaintext|over_tls HOST PORT: causes two transactions. It fails if the server gives no session.
transact() {
  local answers=/tmp/answers-$BASHPID-$RANDOM status=0
  mkfifo "$answers"
  # shellcheck disable=SC2094 # the pipe carries the server's answers back
  (set -o pipefail && empty_session <"$answers" | "$@" >"$answers") || status=1
  rm "$answers"
  return "$status"
}

mismatches() {
  printf mntr | "$@" | tr -d '\0' | sed -n 's/^zk_digest_mismatches_count\t//p'
}

# compared_with_leader in_plaintext|over_tls HOST PORT: prints "same" or "different". It prints nothing if the server
# does not serve.
compared_with_leader() {
  local before after
  before=$(mismatches "$@")
  [[ $before ]] && transact "$@" || return 0
  after=$(mismatches "$@")
  if [[ $after == "$before" ]]; then echo same; elif [[ $after ]]; then echo different; fi
}
