#!/usr/bin/env bash
# npm run bench [-- --only PART,PART --runs N --rolls N --sizes MB,MB --znodes N --memory SIZE,SIZE --bytes N,N --chart FILE]: runs the benchmark on a sandbox of its own.
set -euo pipefail
cd "$(dirname "$0")/../.."
export SANDBOX_NAME=bench

[[ -e node_modules/.package-lock.json ]] || npm ci >&2
npm run -s build
bash tests/support/fetch.sh store
trap 'bash sandbox/sandbox.sh down' EXIT
bash sandbox/sandbox.sh up
bash sandbox/sandbox.sh exec node -r tsx/cjs tests/bench/main.ts "$@"
