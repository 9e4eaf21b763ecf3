import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { run } from "./shell";

const { SANDBOX_CACHE, XDG_CACHE_HOME } = process.env;
export const CACHE = SANDBOX_CACHE ?? join(XDG_CACHE_HOME ?? join(homedir(), ".cache"), "pulumi-zookeeper");

type Part = "jars" | "oldest" | "actionlint" | "node" | "store" | "projects" | "clients" | "yaml" | "enforcer";

/** Only outside the sandbox, which has no route to a registry. */
export const fetchParts = (...parts: Part[]) => run("bash", [join(__dirname, "fetch.sh"), ...parts]);

/** A path in what fetch.sh has fetched. */
export function fetched(part: Part, ...path: string[]) {
  const folder = join(CACHE, "tests", part);
  if (!existsSync(join(folder, "complete"))) throw new Error(`Run first: bash tests/support/fetch.sh ${part}`);
  return join(folder, ...path);
}

/** The newest file or folder that matches this pattern, among the parts that the sandbox has built. */
export const sandboxPart = (pattern: string) => run("bash", ["-c", `ls -dt "$0"/parts/${pattern} | head -n 1`, CACHE]);
