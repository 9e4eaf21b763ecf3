# yaml-language-server: $schema=../../docs/stack.schema.json
# Google Kubernetes Engine, Standard or Autopilot. It has not run there.
config:
  zookeeper:zones: [us-central1-a, us-central1-b, us-central1-c]
  zookeeper:storage:
    provisioner: pd.csi.storage.gke.io
    parameters: { type: pd-ssd }
  zookeeper:resources:
    requests: { cpu: 500m, memory: 2Gi } # Autopilot refuses less CPU for a pod with anti-affinity.
  zookeeper:jobs:
    resources:
      requests: { ephemeral-storage: 4Gi } # Autopilot allows 1Gi unless asked, and a backup copies the data there.
  zookeeper:external:
    type: LoadBalancer
    annotations: { networking.gke.io/load-balancer-type: Internal }
  zookeeper:backup:
    schedule: "0 */6 * * *"
  # The alerts need the Prometheus Operator, kube-state-metrics and the kubelet's metrics, as kube-prometheus-stack installs them.
  zookeeper:metrics:
    podMonitor: true
    prometheusRule: true
    labels: { release: kube-prometheus-stack } # What your Prometheus selects.
    # runbookUrl: https://example.com/zookeeper/docs/runbook.md
