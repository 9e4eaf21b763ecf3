name: coded
runtime: nodejs
main: index.ts
