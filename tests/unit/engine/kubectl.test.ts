import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, run, scratchFolder } from "../../support/shell";

describe("a program that has nothing left to wait for but kubectl", () => {
  function output(kubectl: string, options: string) {
    const folder = scratchFolder("kubectl");
    writeFileSync(join(folder, "kubectl"), `#!/bin/sh\n${kubectl}\n`, { mode: 0o755 });
    const program = `require("./components/engine/kubectl").kubectlFor({ getProvider() {} }, "hadoop")
      .then((kubectl) => kubectl(["get"], ${options})).then(console.log)`;
    const env = { PATH: `${folder}:${process.env.PATH}` };
    return run(process.execPath, ["-r", "tsx/cjs", "-e", program], { cwd: ROOT, env });
  }

  it("waits for an answer that it needs", async () => {
    assert.equal(await output("sleep 0.5; echo answer", "{}"), "answer");
  });

  it("ends without a watch that it can abort", async () => {
    // cat goes on for as long as the program holds its input open.
    assert.equal(await output("exec cat", "{ signal: new AbortController().signal }"), "");
  });
});
