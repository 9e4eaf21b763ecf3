// Programs of a user's, in projects that fetch.sh has installed the package into.
import { cpSync, existsSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { LocalWorkspace } from "@pulumi/pulumi/automation";
import { assertInSandbox, ROOT, run } from "./shell";
import { type Config, Stack } from "./stack";

const { SANDBOX_CACHE, XDG_CACHE_HOME } = process.env;
const CACHE = SANDBOX_CACHE ?? join(XDG_CACHE_HOME ?? join(homedir(), ".cache"), "pulumi-zookeeper");

type Part = "jars" | "actionlint" | "projects";

/** Only outside the sandbox, which has no route to a registry. */
export const fetchParts = (...parts: Part[]) => run("bash", [join(__dirname, "fetch.sh"), ...parts]);

/** A path in what fetch.sh has fetched. */
export function fetched(part: Part, ...path: string[]) {
  const folder = join(CACHE, "tests", part);
  if (!existsSync(join(folder, "complete"))) throw new Error(`Run first: bash tests/support/fetch.sh ${part}`);
  return join(folder, ...path);
}

export function scratchFolder(name: string) {
  const folder = mkdtempSync(join(tmpdir(), `zookeeper-${name}-`));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export class Project extends Stack {
  /** `program` is a folder of this repository. Config keys need their project's prefix. */
  static async open(stackName: string, program: string, install: "packed" | "cloned", config: Config = {}) {
    assertInSandbox();
    const workDir = scratchFolder(stackName);
    for (const entry of ["node_modules", "package.json"])
      symlinkSync(fetched("projects", install, entry), join(workDir, entry));
    cpSync(join(ROOT, "examples/hadoop/tsconfig.json"), join(workDir, "tsconfig.json"));
    cpSync(join(ROOT, program), workDir, { recursive: true });
    return new Project(await LocalWorkspace.createStack({ stackName, workDir }), config);
  }

  /** examples/hadoop, reading `ensemble`. */
  static hadoop(ensemble: Stack, config: Config = {}) {
    const { name } = ensemble.automation;
    return Project.open(name, "examples/hadoop", "packed", {
      "hadoop:zookeeperStack": `organization/zookeeper/${name}`,
      ...config,
    });
  }
}
