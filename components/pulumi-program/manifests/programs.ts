// Bundles the programs that run in the cluster. The package's build replaces this module with the finished bundles.
import { buildSync } from "esbuild";

const FOLDERS: Record<string, string> = { steward: "steward", catalog: "backup-catalog", undo: "undo-pod" };
export const PROGRAMS = Object.keys(FOLDERS);
const bundled = new Map<string, string>();

/**
 * The program as one file for the stock Node image. It is minified, so that it holds no path of the machine that built
 * it.
 */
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
