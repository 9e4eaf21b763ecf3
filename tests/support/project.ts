// Programs of a user's, in projects that fetch.sh has installed the package into.
import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { LocalWorkspace } from "@pulumi/pulumi/automation";
import type { Config } from "./ensemble";
import { fetched } from "./fetched";
import { assertInSandbox, ROOT, scratchFolder } from "./shell";
import { quickStart, Stack } from "./stack";

export class Project extends Stack {
  /** `program` is a folder of this repository. Config keys need their project's prefix. */
  static async open(stackName: string, program: string, install: "packed" | "cloned", config: Config = {}) {
    assertInSandbox();
    const workDir = scratchFolder(stackName);
    for (const entry of ["node_modules", "package.json"])
      symlinkSync(fetched("projects", install, entry), join(workDir, entry));
    cpSync(join(ROOT, "examples/hadoop/tsconfig.json"), join(workDir, "tsconfig.json"));
    cpSync(join(ROOT, program), workDir, { recursive: true });
    // Only a run checks the examples' types.
    const envVars = program.startsWith("examples") ? {} : quickStart();
    return new Project(await LocalWorkspace.createStack({ stackName, workDir }, { envVars }), config);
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
