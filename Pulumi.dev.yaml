# yaml-language-server: $schema=./docs/stack.schema.json
# Three small members on any cluster that has a default StorageClass. `pulumi destroy` deletes their data.
config:
  zookeeper:namespace: hadoop-dev
  zookeeper:resources:
    requests: { cpu: 100m, memory: 512Mi }
  zookeeper:storage:
    size: 1Gi
    reclaimPolicy: Delete
  zookeeper:placement:
    allowSharedHosts: true
