#!/bin/bash
# shell.sh SERVERS USER PROTOCOL [LOGIN]: ZooKeeper's shell, reading commands from standard input.
# LOGIN is a Kerberos principal, or the user name that goes with the admin password.
# shellcheck source=components/in-cluster/scripts/server.sh
source /config/server.sh
readonly servers=$1 user=$2 protocol=$3 login=${4:-}

echo '<configuration/>' >/tmp/logback.xml
flags=(-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Xmx256m -Dlogback.configurationFile=/tmp/logback.xml)
flags+=(-Dfile.encoding=UTF-8 -Djute.maxbuffer=67108864)
if [[ $protocol != plaintext ]]; then
  flags+=(-Dzookeeper.{client.secure=true,clientCnxnSocket=org.apache.zookeeper.ClientCnxnSocketNetty})
  flags+=(-Dzookeeper.ssl.{keyStore.location=/tmp/tls/keystore.pem,trustStore.location=/tmp/tls/truststore.pem})
fi
if [[ $login == *@* ]]; then
  echo "Client { com.sun.security.auth.module.Krb5LoginModule required
    useKeyTab=true keyTab=\"/kerberos/keytab\" principal=\"$login\"; };" >/tmp/jaas.conf
  flags+=(-Djava.security.{auth.login.config=/tmp/jaas.conf,krb5.conf=/config/krb5.conf})
  flags+=("-Dzookeeper.server.principal=$login")
elif [[ $login ]]; then
  echo "Client { org.apache.zookeeper.server.auth.DigestLoginModule required
    username=\"$login\" password=\"$(</admin/password)\"; };" >/tmp/jaas.conf
  flags+=(-Djava.security.auth.login.config=/tmp/jaas.conf -Dzookeeper.fips-mode=false)
fi

# JLine is left off the class path, because it would echo the password.
jars=$(find "$PWD/lib" -name '*.jar' ! -name 'jline*' -printf %p:)

# The greeting is filtered out below, up to the answer to this `sync`.
commands() {
  printf 'addauth digest %s:%s\nsync /\n' "$user" "$(cat /login/password)"
  cat
  printf '\nquit\n'
}

# Some commands print a failure and still exit 0, as deleteall does when it leaves znodes behind. So whatever is printed
# on standard error counts as a failure, except for the lines that the shell prints there when all is well.
readonly HARMLESS="^(Created /|absolute path is /|'.*' has been deprecated|Picked up )"
{
  java "${flags[@]}" -cp "$jars" org.apache.zookeeper.ZooKeeperMain -server "$servers" < <(exec 3>&- && commands) 2>&1 >&3 |
    tee /tmp/complaints >&2
} 3>&1 | sed -un '0,/^Sync /{/^Sync has failed/s/.*/The ensemble does not answer./p;d};p'
! grep -qvE "$HARMLESS" /tmp/complaints
