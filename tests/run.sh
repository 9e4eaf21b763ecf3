#!/usr/bin/env bash
# npm test [-- [--name WORDS] [PATH...]]: installs what is missing, and runs every test but those of tests/extra/.
# With paths it runs those files and folders, and with --name only the tests that have these words in their title.
set -euo pipefail
cd "$(dirname "$0")/.."

# The most suites that run at once.
readonly LANES=${TEST_LANES:-4}
readonly ON_CLUSTER='tests/(steward|pulumi|journeys|extra)(/|$)'
# These have more than three members, or take a node away for good. For the others, two more nodes would only cost CPU.
readonly ON_FIVE_NODES='steward/(resize|repair)\.|journeys/(adoption|hadoop|stacks)\.|tests/extra/'

# suite NAME COMMAND...: prints the command's output in one piece, and keeps it for the summary.
suite() {
  local log=$RESULTS/${1//\//-}.log started=$SECONDS
  "${@:2}" >"$log" 2>&1 || echo "$1" >>"$RESULTS/failed"
  printf '%5d s  %s\n' $((SECONDS - started)) "$1" >>"$RESULTS/times"
  echo "== $1, $((SECONDS - started)) s"$'\n'"$(cat "$log")"
}

# A sandbox of its own, so that no file sees what another left, and none has to clean up.
on_fresh_sandbox() {
  local status=0
  export SANDBOX_NAME=test-${LANE:?}
  [[ ! $1 =~ tests/(steward|pulumi)/ ]] || export SANDBOX_TIMERS=short
  [[ $1 =~ $ON_FIVE_NODES ]] || export SANDBOX_NODES=3
  # These two run their programs as a user does, from source on the machine's own Node.
  [[ $1 =~ /(stacks|package)\.test ]] || export QUICK_START=1
  [[ ! $1 =~ extra/(clients|enforcer|yaml)\. ]] || bash tests/support/fetch.sh "${BASH_REMATCH[1]}" || return
  # With every core busy, a second thread in each Go program only adds the cost of waking it.
  export GOMAXPROCS=1
  bash sandbox/sandbox.sh down 2>/dev/null
  bash sandbox/sandbox.sh up && bash sandbox/sandbox.sh exec mocha -r tsx/cjs -r tests/support/cluster-hooks.ts "$1" || status=$?
  bash sandbox/sandbox.sh down
  return "$status"
}

# The members' network and mounts end with the suite, and so does any member that it leaves running.
on_own_network() {
  OWN_NETWORK=1 PATH=$PATH:/usr/sbin unshare --net --mount --pid --fork --mount-proc mocha "$1"
}

idle_seconds() { awk '{ print int($2) }' /proc/uptime; }

# wait_for_room STARTED: returns once fewer than two suites run, or half a core has been idle for a while.
# A sandbox uses CPU even while its test waits, so on busy cores one more suite would make the whole run longer.
wait_for_room() {
  local idle tick
  while true; do
    idle=$(idle_seconds)
    for ((tick = 0; tick < 16; tick++)); do
      (($1 - $(wc -l <"$RESULTS/times") >= 2)) || return 0
      sleep 1
    done
    (($(idle_seconds) - idle < 8)) || return 0
  done
}

# Passes its lines on, each when the machine has room for another suite.
at_the_machines_pace() {
  local path started=0
  while read -r path; do
    wait_for_room $((started++))
    echo "$path"
  done
}

if [[ ${1:-} == --one ]]; then
  runner=(mocha --recursive)
  [[ ! $2 =~ $ON_CLUSTER ]] || runner=(on_fresh_sandbox)
  [[ ! $2 =~ extra/seeds\. ]] || runner=(mocha)
  [[ ! $2 =~ tests/member/ ]] || runner=(on_own_network)
  name=${2#*tests/}
  suite "${name%.test.ts}" "${runner[@]}" "$2"
  exit
fi

if [[ ${1:-} == --name ]]; then
  export TEST_NAME=${2:?--name needs some words from the title of a test}
  shift 2
  (($#)) || mapfile -t named < <(grep -rlF --include='*.test.ts' -- "$TEST_NAME" tests)
  set -- "$@" "${named[@]}"
  (($#)) || { echo "No test file has the words \"$TEST_NAME\". Give fewer words, or the file too." >&2 && exit 1; }
fi
(($#)) || set -- tests/{journeys,pulumi,unit,steward,member,offline,sandbox}

[[ -e node_modules/.package-lock.json ]] || npm ci
RESULTS=$(mktemp -d)
export RESULTS PATH=$PWD/node_modules/.bin:$PATH
trap 'rm -rf "$RESULTS"' EXIT
touch "$RESULTS/failed" "$RESULTS/times"

# The first `up` builds what the cache lacks.
SANDBOX_NAME=test-0 SANDBOX_NODES=3 bash sandbox/sandbox.sh up
SANDBOX_NAME=test-0 bash sandbox/sandbox.sh down
bash tests/needs.sh
bash tests/support/fetch.sh

# Each file that starts servers is a suite of its own. The unit tests are one.
# Under the batch policy a process that wakes up waits its turn. That halves the context switches, and saves CPU time.
for path; do
  if [[ -d $path && ! $path =~ tests/unit ]]; then find "$path" -name '*.test.ts' | sort; else echo "$path"; fi
done | at_the_machines_pace | xargs -r -n 1 -P "$LANES" --process-slot-var LANE chrt --batch 0 bash tests/run.sh --one

count() { cat "$RESULTS"/*.log | awk -v word="$1" '/^  [0-9]+ (passing|failing)/ && $2 == word { sum += $1 } END { print sum + 0 }'; }
passed=$(count passing) failed=$(count failing) broken=$(wc -l <"$RESULTS/failed")
# Again at the end, since a CI may keep only that.
echo "== The suites' times, with up to $LANES at once. In all: $SECONDS s"
sort -rn "$RESULTS/times"
while read -r name; do
  echo "== $name"
  sed -n '/^  [0-9]* failing/,$p' "$RESULTS/${name//\//-}.log" | cut -c -400 | sed -n 1,80p
done <"$RESULTS/failed"
((broken == 0)) || echo "Failed: $(paste -sd' ' "$RESULTS/failed")"
# A suite that died before it could count is a failure too.
echo "$passed passed, $((failed > broken ? failed : broken)) failed"
((broken == 0 && passed > 0))
