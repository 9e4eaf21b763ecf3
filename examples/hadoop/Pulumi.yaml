name: hadoop
description: Hadoop's site files, from the ZooKeeper stack's outputs
runtime: nodejs
main: index.ts
