#!/usr/bin/env bash
# Puts what the tests need from a registry into the sandbox's cache, since there is no route out under `exec`.
# With no argument it fetches every part but those of tests/extra/.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
source "$here/../../sandbox/common.sh"
checkout=$(realpath "$here/../..")
package_files=(cli components index.ts package{,-lock}.json tsconfig{,.build}.json tools/build.ts
  Pulumi{,Plugin}.yaml .gitignore)

# copy_jars POM_FOLDER PROFILE...: each profile's jars go into a folder of its name.
copy_jars() {
  local profile
  for profile in "${@:2}"; do
    mvn --batch-mode --quiet --file "$here/$1/pom.xml" --activate-profiles "$profile" \
      -DincludeScope=runtime -DoutputDirectory="$PWD/$profile" -DmarkersDirectory="$PWD/markers"
  done
}

fetch_jars() { copy_jars hadoop hadoop hbase hive; }

fetch_oldest() { copy_jars clients oldest; }

fetch_clients() {
  copy_jars clients curator solr kafka
  need pip3 "install Python and pip, for kazoo"
  pip3 install --quiet --target kazoo 'kazoo[sasl]==2.11.0'
}

fetch_actionlint() {
  micromamba create --yes --quiet --prefix "$PWD/conda" --override-channels --channel conda-forge actionlint
}

fetch_node() {
  micromamba create --yes --quiet --prefix "$PWD/conda" --override-channels --channel conda-forge nodejs=24
}

# A released CLI has the language host beside it. Otherwise it is compiled, with the flags of the sandbox's CLI.
fetch_yaml() {
  local cli host
  mkdir bin
  for cli in $(command -v pulumi) "$SANDBOX_CACHE"/parts/pulumi-*/bin/pulumi; do
    host=$(realpath -m "$cli")-language-yaml
    [[ -x $host ]] || continue
    cp "$host" bin
    return
  done
  need go "install Pulumi, or Go to compile its YAML language host"
  GOBIN=$PWD/bin CGO_ENABLED=0 GOFLAGS='-trimpath -gcflags=all=-dwarf=false' GOGC=400 \
    go install -ldflags '-s -w' github.com/pulumi/pulumi-yaml/cmd/pulumi-language-yaml@v1.25.0
}

fetch_enforcer() { bash "$checkout/tests/extra/enforcer.sh"; }

fetch_store() {
  micromamba create --yes --quiet --prefix "$PWD/conda" --override-channels --channel conda-forge seaweedfs=4.18 rclone=1.73.3
}

# This checkout as it is now: its program compiled, a project that depends on its `npm pack`, and one on its git URL.
fetch_projects() {
  local pinned name
  # The plugins in the sandbox match the versions in the lock file.
  mapfile -t pinned < <(jq -r '.packages as $all | (.packages[""].peerDependencies | keys[]), "typescript", "ts-node"
    | "\(.)@\($all["node_modules/" + .].version)"' "$checkout/package-lock.json")
  mkdir source compiled packed cloned
  (cd "$checkout" && cp -r --parents "${package_files[@]}" "$OLDPWD/source")
  git -C source init --quiet
  git -C source add .
  git -C source -c user.name=test -c user.email=test@example.com commit --quiet --message test
  ln -s "$checkout/node_modules" source/node_modules
  (cd source && npm pack --silent --pack-destination .. >/dev/null)
  ln -s ../source/{node_modules,dist/components} compiled
  source/node_modules/.bin/esbuild source/index.ts --outdir=compiled --format=cjs --log-level=error
  sed '/nodeargs:/d; s/index.ts/index.js/' source/Pulumi.yaml >compiled/Pulumi.yaml
  local -A sources=([packed]=$(echo "$PWD"/*.tgz) [cloned]=git+file://$PWD/source)
  for name in packed cloned; do
    echo '{ "private": true }' >$name/package.json
    (cd $name && npm install --loglevel=error --prefer-offline --no-audit --no-fund "${sources[$name]}" "${pinned[@]}")
  done
}

# part NAME INPUT...: runs fetch_NAME in an empty folder, unless it has run with the same inputs.
part() {
  local folder=$SANDBOX_CACHE/tests/$1 stamp
  stamp=$(cat <(declare -f "fetch_$1") "${@:2}" | sha256sum)
  exec 8>"$folder.lock"
  flock 8
  [[ $(cat "$folder/complete" 2>/dev/null) != "$stamp" ]] || return 0
  say "fetching $1 for the tests"
  rm -rf "$folder"
  mkdir "$folder"
  (cd "$folder" && "fetch_$1") >&2
  echo "$stamp" >"$folder/complete"
}

mkdir -p "$SANDBOX_CACHE/tests"
(($#)) || set -- jars oldest actionlint node store projects
for name; do
  case $name in
    jars) part jars "$here/hadoop/pom.xml" ;;
    oldest | clients) part "$name" "$here/clients/pom.xml" ;;
    actionlint | node | store | yaml) part "$name" ;;
    enforcer) part enforcer "$checkout/tests/extra/enforcer.sh" ;;
    projects) part projects <(cd "$checkout" && pwd && find "${package_files[@]}" -type f | sort | xargs sha256sum) ;;
    *) die "usage: fetch.sh [jars] [oldest] [actionlint] [node] [store] [projects] [clients] [yaml] [enforcer]" ;;
  esac
done
