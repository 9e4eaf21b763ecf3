name: zookeeper
runtime: nodejs
main: index.ts
