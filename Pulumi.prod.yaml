# yaml-language-server: $schema=./docs/stack.schema.json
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
  zookeeper:backup:
    schedule: "0 */6 * * *"
    keep: 8
  zookeeper:networkPolicy:
    namespaces: [hadoop]
    # NodePort clients arrive from a node's address. Narrow this to your nodes: any pod in the range gets in too.
    cidrs: [10.0.0.0/8]
