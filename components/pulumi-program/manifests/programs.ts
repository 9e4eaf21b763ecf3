// The programs that run in the cluster. The package's build puts their finished text in this module's place.
import { buildSync } from "esbuild";

const FOLDERS: Record<string, string> = { steward: "steward", catalog: "backup-catalog", undo: "undo-pod" };
export const PROGRAMS = Object.keys(FOLDERS);
const bundled = new Map<string, string>();

/** One file for the stock Node image. Minified, so that it holds no path of the machine that built it. */
export function program(name: string): string {
  const entryPoints = [require.resolve(`../../in-cluster/${FOLDERS[name]}/main`)];
  const options = {
    entryPoints,
    bundle: true,
    minify: true,
    platform: "node",
    target: "node20",
    write: false,
  } as const;
  if (!bundled.has(name)) bundled.set(name, buildSync(options).outputFiles[0]?.text ?? "");
  return bundled.get(name) ?? "";
}
