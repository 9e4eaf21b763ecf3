#!/usr/bin/env bash
# Puts the Pulumi CLI in ./bin and its plugins in ./plugins: installed ones, else downloaded ones, else our own builds.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
source "$here/../common.sh"

cli_version=3.248.0
releases=${SANDBOX_PULUMI_URL:-https://get.pulumi.com/releases}
architecture=$(dpkg --print-architecture)
bin=$PWD/bin
# Without debug data, and with a lazier collector, the compiler needs a quarter less time.
export CGO_ENABLED=0 GOFLAGS='-trimpath -gcflags=all=-dwarf=false' GOGC=400

# download PATH FOLDER [TAR_FLAG...]
download() {
  [[ $releases != off ]] || return 1
  curl --fail --silent --show-error --location --connect-timeout 10 --output download.tgz "$releases/$1" &&
    mkdir -p "$2" && tar -C "$2" -xzf download.tgz --no-same-owner "${@:3}" && rm download.tgz
}

link_installed_cli() {
  local folder
  has pulumi || return 1
  folder=$(dirname "$(realpath "$(command -v pulumi)")")
  [[ $folder != "$SANDBOX_CACHE"/* && -x $folder/pulumi-language-nodejs ]] &&
    ln -s "$folder"/pulumi{,-language-nodejs} "$bin"
}

get_released_cli() {
  link_installed_cli ||
    download "sdk/pulumi-v$cli_version-linux-${architecture/amd64/x64}.tar.gz" "$bin" --strip-components=1
}

# get_released_plugin NAME VERSION
get_released_plugin() {
  local plugin=resource-$1-v$2
  local installed=${PULUMI_HOME:-$HOME/.pulumi}/plugins/$plugin
  if [[ -x $installed/pulumi-resource-$1 ]]; then
    cp -rL "$installed" plugins
  else
    download "plugins/pulumi-$plugin-linux-$architecture.tar.gz" "plugins/$plugin"
  fi
}

# Neither program can be had by `go install`, which refuses modules with replace directives.
enter_wrapper_module() {
  need go "Pulumi could not be downloaded, so install Go from https://go.dev/dl to compile it" 2>&3
  say "no release of the $1 is at hand: compiling it" 2>&3
  mkdir -p "go/$2"
  cd "go/$2"
  go mod init "sandbox/$2"
}

compile_cli() (
  package=github.com/pulumi/pulumi/pkg/v3/cmd/pulumi
  enter_wrapper_module "Pulumi CLI" cli
  go get -tool "$package@v$cli_version"
  go build -o "$bin/pulumi" -tags osusergo,grpcnotrace \
    -ldflags "-s -w -X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v$cli_version" "$package"
)

# Only the provider's YAML, Helm and Kustomize components use the Go SDK's types, which take 5 minutes to compile.
drop_typed_resources() {
  local sdk=github.com/pulumi/pulumi-kubernetes/sdk/v4
  cp -r --no-preserve=mode "$(go list -m -f '{{.Dir}}' $sdk)" sdk
  sed -Ei '\|/go/kubernetes/.+/v[0-9]|d; /^\tcase "[^"]*":$/,/^\t\treturn &res/d' sdk/go/kubernetes/yaml/v2/kinds.go
  go mod edit -replace $sdk=./sdk
}

compile_kubernetes_provider() (
  module=github.com/pulumi/pulumi-kubernetes/provider/v4
  enter_wrapper_module "Kubernetes provider" provider
  cp "$here/provider.go" .
  go get "$module@v4.0.0-20260115033456-f47bc2d6f199" # The module has no tags; this commit is 4.25.0.
  go mod tidy -e
  drop_typed_resources
  cp "$(go list -m -f '{{.Dir}}' "$module")/cmd/pulumi-resource-kubernetes/schema.json" .
  go build -o "$bin/pulumi-resource-kubernetes" -ldflags "-s -w -X $module/pkg/version.Version=4.25.0" .
)

mkdir bin plugins
if ! get_released_cli; then
  compile_cli
  bundle "$here/../stand-ins/language-host.ts" bin/pulumi-language-nodejs
fi
# Plugins of our own go on PATH, where Pulumi takes them whatever version a program asks for.
if ! get_released_plugin kubernetes "$KUBERNETES_PLUGIN_VERSION"; then
  compile_kubernetes_provider
fi
if ! get_released_plugin random "$RANDOM_PLUGIN_VERSION"; then
  bundle "$here/../stand-ins/random-provider.ts" bin/pulumi-resource-random \
    "--define:SDK_VERSION='$RANDOM_PLUGIN_VERSION'"
fi
rm -rf go
