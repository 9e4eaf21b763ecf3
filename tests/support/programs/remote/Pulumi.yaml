name: remote
runtime: nodejs
main: index.ts
