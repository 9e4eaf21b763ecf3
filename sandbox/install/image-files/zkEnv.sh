# shellcheck shell=bash disable=SC2034
# What zkServer.sh and zkCli.sh need of the release's zkEnv.sh. Debian's own is tied to Debian's layout.
JAVA=java
ZOOCFG=$ZOOCFGDIR/${ZOOCFG:-zoo.cfg}
CLASSPATH="$ZOOCFGDIR:$ZOOBINDIR/../lib/*:${CLASSPATH:-}"
SERVER_JVMFLAGS="-Xmx${ZK_SERVER_HEAP:-1000}m ${SERVER_JVMFLAGS:-}"
CLIENT_JVMFLAGS="-Xmx${ZK_CLIENT_HEAP:-256}m ${CLIENT_JVMFLAGS:-}"
