import { buildSync } from "esbuild";

let program: string | undefined;

/** The steward as one file for the stock Node image. Minified, so that it holds no path of the machine that built it. */
export function stewardProgram(): string {
  program ??= buildSync({
    entryPoints: [require.resolve("../steward/main")],
    bundle: true,
    minify: true,
    platform: "node",
    target: "node20",
    write: false,
  }).outputFiles[0]?.text;
  return program ?? "";
}
