#!/usr/bin/env bash
# npm test [-- PATH...]: installs what is missing, and runs every test but those of tests/extra/, or those in the named files and folders.
set -euo pipefail
cd "$(dirname "$0")/.."

# Cluster tests mostly wait, so two at a time keep two cores busy. More than that starves the members.
readonly LANES=${TEST_LANES:-2}

# suite NAME COMMAND...: prints the command's output in one piece, and keeps it for the count.
suite() {
  local log=$RESULTS/$1.log started=$SECONDS
  "${@:2}" >"$log" 2>&1 || echo "$1" >>"$RESULTS/failed"
  echo "== $1, $((SECONDS - started)) s"$'\n'"$(cat "$log")"
}

# A sandbox of its own, so that no file sees what another left, and none has to clean up.
on_fresh_sandbox() {
  local status=0
  export SANDBOX_NAME=test-${LANE:?}
  # These three run their programs as a user does, from source on the machine's own Node.
  [[ $1 =~ /(stacks|upgrade|package)\.test ]] || export QUICK_START=1
  [[ ! $1 =~ extra/(enforcer|yaml)\. ]] || bash tests/support/fetch.sh "${BASH_REMATCH[1]}" || return
  [[ $1 != *extra/chart.* ]] || bash tests/support/fetch.sh enforcer || return
  bash sandbox/sandbox.sh down 2>/dev/null
  bash sandbox/sandbox.sh up && bash sandbox/sandbox.sh exec mocha -r tsx/cjs -r tests/support/on-failure.ts "$1" || status=$?
  bash sandbox/sandbox.sh down
  return "$status"
}

# The members' network and mounts end with the suite, and so does any member that it leaves running.
on_own_network() {
  OWN_NETWORK=1 PATH=$PATH:/usr/sbin unshare --net --mount --pid --fork --mount-proc mocha --recursive "$1"
}

count() { cat "$RESULTS"/*.log | awk -v word="$1" '/^  [0-9]+ (passing|failing)/ && $2 == word { sum += $1 } END { print sum + 0 }'; }

if [[ ${1:-} == --one ]]; then
  runner=(mocha --recursive)
  [[ ! $2 =~ (cluster|extra)/.*\.ts$ ]] || runner=(on_fresh_sandbox)
  [[ ! $2 =~ tests/member ]] || runner=(on_own_network)
  suite "$(basename "$2" .test.ts)" "${runner[@]}" "$2"
  exit
fi

[[ -e node_modules/.package-lock.json ]] || npm ci --include=dev
RESULTS=$(mktemp -d)
export RESULTS PATH=$PWD/node_modules/.bin:$PATH
trap 'rm -rf "$RESULTS"' EXIT
touch "$RESULTS/failed"

# The first `up` builds what the cache lacks.
SANDBOX_NAME=test-0 bash sandbox/sandbox.sh up
SANDBOX_NAME=test-0 bash sandbox/sandbox.sh down
bash tests/needs.sh
bash tests/support/fetch.sh

# The short suites go last, so that the lanes end together.
last=(tests/cluster/{outputs-and-previews,tenants,stacks,package}.test.ts)
mapfile -t first < <(printf '%s\n' tests/cluster/*.test.ts | grep -vFf <(printf '%s\n' "${last[@]}"))
(($#)) || set -- tests/unit "${first[@]}" "${last[@]}" tests/{member,offline,sandbox}
in_lanes() { xargs -r -n 1 -P "$1" --process-slot-var LANE bash tests/run.sh --one; }
printf '%s\n' "$@" | sed '/overload.test/d' | in_lanes "$LANES"
printf '%s\n' "$@" | sed '/overload.test/!d' | in_lanes 1

failed=$(count failing)
broken=$(wc -l <"$RESULTS/failed")
# Again at the end, since a CI may keep only that.
while read -r name; do
  echo "== $name"
  sed -n '/^  [0-9]* failing/,$p' "$RESULTS/$name.log" | cut -c -400 | sed -n 1,80p
done <"$RESULTS/failed"
((broken == 0)) || echo "Failed: $(paste -sd' ' "$RESULTS/failed")"
# A suite that died before it could count is a failure too.
echo "$(count passing) passed, $((failed > broken ? failed : broken)) failed"
((broken == 0))
