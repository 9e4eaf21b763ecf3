name: zookeeper
description: A ZooKeeper ensemble for Hadoop on Kubernetes
runtime:
  name: nodejs
  options:
    typescript: false
    nodeargs: --require tsx/cjs
main: index.ts
