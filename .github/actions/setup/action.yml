name: Set up Pulumi
description: Installs the dependencies and the Pulumi CLI, and writes the kubeconfig

inputs:
  kubeconfig:
    description: The text of a kubeconfig. Without one, only a preview works
    required: false

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v5
      with: { node-version: 24, cache: npm }
    - run: npm ci
      shell: bash
    - uses: pulumi/actions@v7
    - if: inputs.kubeconfig != ''
      run: |
        umask 077
        printenv TEXT > "$RUNNER_TEMP/kubeconfig"
        echo "KUBECONFIG=$RUNNER_TEMP/kubeconfig" >> "$GITHUB_ENV"
      shell: bash
      env:
        TEXT: ${{ inputs.kubeconfig }}
