name: twice
runtime: nodejs
main: index.ts
