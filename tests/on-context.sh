#!/usr/bin/env bash
# npm run test:context -- NAME: runs the journey that needs no sandbox, on the cluster of that kubeconfig context.
set -euo pipefail
cd "$(dirname "$0")/.."

(($# == 1)) || { echo "usage: npm run test:context -- NAME, where NAME is a kubeconfig context" >&2 && exit 1; }
[[ -e node_modules/.package-lock.json ]] || npm ci

# The test can reach no other cluster, and none of the user's stacks.
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
kubectl config view --minify --flatten --context "$1" >"$folder/kubeconfig"
export TEST_CONTEXT=$1 KUBECONFIG=$folder/kubeconfig PULUMI_BACKEND_URL=file://$folder PULUMI_CONFIG_PASSPHRASE=test
node_modules/.bin/mocha tests/journeys/any-cluster.test.ts
