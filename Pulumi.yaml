name: zookeeper
description: A ZooKeeper ensemble for Hadoop on Kubernetes
runtime:
  name: nodejs
  options:
    typescript: false
    nodeargs: --require ./tools/preload.cjs
main: index.ts
