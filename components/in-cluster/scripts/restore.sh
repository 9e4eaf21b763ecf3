#!/bin/bash
# Loads the backup that the catalog chose, and serves it to the founder. No client can reach it.
# shellcheck source=components/in-cluster/scripts/archive.sh
source /config/archive.sh

name=$(cat /scratch/chosen)
folder=/backups/$name
[[ ! -d /scratch/fetched ]] || folder=/scratch/fetched
{ unpack "$folder" && boot "$(own_host)" "$TLS_STAGE"; } || fail "The backup $name does not load: $trouble."

# Wait until the backup's sessions have expired. A client whose session lived on would not notice that the data went
# back in time.
until [[ $(ask "$PRIVATE_PORT" mntr) == *$'zk_global_sessions\t0\n'* ]]; do
  kill -0 "$server"
  sleep 0.5
done
echo "Serving the backup $name."
offer
