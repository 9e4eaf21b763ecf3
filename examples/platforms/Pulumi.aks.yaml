# yaml-language-server: $schema=../../docs/stack.schema.json
# Azure Kubernetes Service, with a node pool in three zones. It has not run there.
config:
  zookeeper:zones: [eastus2-1, eastus2-2, eastus2-3]
  zookeeper:storage:
    size: 32Gi
    provisioner: disk.csi.azure.com
    parameters: { skuName: Premium_LRS }
  zookeeper:external:
    type: LoadBalancer
    annotations: { service.beta.kubernetes.io/azure-load-balancer-internal: "true" }
  zookeeper:backup:
    schedule: "0 */6 * * *"
  # The alerts need the Prometheus Operator, kube-state-metrics and the kubelet's metrics, as kube-prometheus-stack installs them.
  zookeeper:metrics:
    podMonitor: true
    prometheusRule: true
    labels: { release: kube-prometheus-stack } # What your Prometheus selects.
    # runbookUrl: https://example.com/zookeeper/docs/runbook.md
