name: zookeeper
description: A ZooKeeper ensemble for Hadoop on Kubernetes
runtime:
  name: nodejs
  options:
    # tsx caches what it compiles, which takes seconds off every preview. Types are checked in CI.
    typescript: false
    nodeargs: --require tsx/cjs
main: index.ts
