# yaml-language-server: $schema=./docs/stack.schema.json
# A closed, encrypted, backed-up and monitored ensemble. docs/install.md lists what must exist first, and what to edit here.
config:
  kubernetes:context: prod
  zookeeper:namespace: hadoop
  zookeeper:protect: true
  zookeeper:zones: [us-west-2a, us-west-2b, us-west-2c]
  zookeeper:storage:
    size: 10Gi
    provisioner: ebs.csi.aws.com
    parameters: { type: gp3, encrypted: "true" }
  zookeeper:priorityClass:
    name: hadoop-namenode-high
  zookeeper:tenants:
    hdfs: {}
    yarn: {}
  # cert-manager issues and renews the certificate. Clients must use TLS, and must also log in.
  zookeeper:tls:
    issuer: { name: zookeeper-ca, kind: Issuer }
  # The name by which clients outside the cluster reach the NodePort. The certificate has it too.
  zookeeper:external:
    hosts: [zookeeper.example.com]
  # Each change of a znode is logged, with its user and address.
  zookeeper:audit: true
  zookeeper:backup:
    schedule: "0 */6 * * *"
    keep: 8
    # A copy outside the cluster. Give the bucket a default encryption key, and block public access to it.
    remote:
      url: s3://my-bucket/zookeeper/prod
      region: us-west-2
      secretName: zookeeper-bucket
      keep: 60
  # The alerts need the Prometheus Operator, kube-state-metrics and the kubelet's metrics, as kube-prometheus-stack installs them.
  zookeeper:metrics:
    podMonitor: true
    prometheusRule: true
    labels: { release: kube-prometheus-stack } # What your Prometheus selects.
    # runbookUrl: https://example.com/zookeeper/docs/runbook.md
  zookeeper:networkPolicy:
    namespaces: [hadoop]
    metricsNamespaces: [monitoring]
    # NodePort clients arrive from a node's address. This example range lets nobody in: replace it with your nodes'.
    # List no range that holds pods too, or every pod gets past the policy.
    cidrs: [192.0.2.0/24]
