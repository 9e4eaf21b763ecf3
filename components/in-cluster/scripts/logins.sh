# shellcheck shell=bash
# Writes the JAAS file: who may log in to this server, and how it logs in to the others. Passwords go through files, and
# never through arguments.
readonly JAAS_FILE=/tmp/jaas.conf PEER_PASSWORD_FILE=/peer-login/password

# jaas_section NAME OPTION=PASSWORD_FILE...
jaas_section() {
  local option password
  echo "$1 { org.apache.zookeeper.server.auth.DigestLoginModule required"
  [[ $1 != QuorumLearner ]] || echo 'username="member"'
  for option in "${@:2}"; do
    password=$(<"${option#*=}")
    password=${password//\\/\\\\}
    echo "${option%%=*}=\"${password//\"/\\\"}\""
  done
  echo "; };"
}

# Prints the section for clients. The scripts of members and backups log in as the user "member", to compare the
# members' data.
client_section() {
  local file users=("user_member=$PEER_PASSWORD_FILE")
  if [[ -e /config/jaas.conf ]]; then
    cat /config/jaas.conf
    return
  fi
  [[ ! -e /admin/password ]] || users+=("user_$STEWARD_USER=/admin/password")
  for file in /client-logins/*; do users+=("user_${file##*/}=$file"); done
  jaas_section Server "${users[@]}"
}

# write_jaas_file [FILE]: FILE has the password of the servers that this one joins, if they are another ensemble's.
write_jaas_file() {
  (
    umask 077
    {
      jaas_section QuorumServer "user_member=$PEER_PASSWORD_FILE"
      jaas_section QuorumLearner "password=${1:-$PEER_PASSWORD_FILE}"
      client_section
    } >"$JAAS_FILE"
  )
}

# quorum_login STAGE: a server first accepts the password, then sends it, and then requires it.
quorum_login() {
  case $1 in
    accept) printf 'quorum.auth.%s=true\n' enableSasl ;;
    prefer) printf 'quorum.auth.%s=true\n' enableSasl learnerRequireSasl ;;
    require) printf 'quorum.auth.%s=true\n' enableSasl learnerRequireSasl serverRequireSasl ;;
  esac
}
