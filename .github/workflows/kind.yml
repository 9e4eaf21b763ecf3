# Runs what the sandbox only stands in for: the official images, Pulumi's own Node host, and the provider of
# package-lock.json. This workflow has not yet run on GitHub. See docs/testing.md.
name: kind

on:
  pull_request:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  journey:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      CONTEXT: kind-zookeeper
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: ./.github/actions/setup
      - uses: helm/kind-action@v1
        with: { cluster_name: zookeeper }
      - name: Deploy the dev stack, and write a znode
        run: npm start -- --context "$CONTEXT"
      - name: Deploy, restart, back up and restore
        run: npm run test:context -- "$CONTEXT"
      - name: Show the cluster after a failure
        if: failure()
        run: |
          kubectl --context "$CONTEXT" get pods,pvc --all-namespaces -o wide
          kubectl --context "$CONTEXT" get events --all-namespaces --sort-by .metadata.creationTimestamp
