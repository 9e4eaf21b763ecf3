# yaml-language-server: $schema=../../docs/stack.schema.json
# Amazon EKS, with the EBS CSI driver and the AWS Load Balancer Controller. It has not run there.
config:
  zookeeper:zones: [us-east-1a, us-east-1b, us-east-1c]
  zookeeper:storage:
    provisioner: ebs.csi.aws.com # In Auto Mode: ebs.csi.eks.amazonaws.com
    parameters: { type: gp3, encrypted: "true" }
  zookeeper:external:
    type: LoadBalancer
    loadBalancerClass: service.k8s.aws/nlb # In Auto Mode: eks.amazonaws.com/nlb
    sourceRanges: [10.0.0.0/16]
    annotations:
      service.beta.kubernetes.io/aws-load-balancer-scheme: internal
      service.beta.kubernetes.io/aws-load-balancer-nlb-target-type: ip
      service.beta.kubernetes.io/aws-load-balancer-attributes: load_balancing.cross_zone.enabled=true
  zookeeper:backup:
    schedule: "0 */6 * * *"
  # The alerts need the Prometheus Operator, kube-state-metrics and the kubelet's metrics, as kube-prometheus-stack installs them.
  zookeeper:metrics:
    podMonitor: true
    prometheusRule: true
    labels: { release: kube-prometheus-stack } # What your Prometheus selects.
    # runbookUrl: https://example.com/zookeeper/docs/runbook.md
