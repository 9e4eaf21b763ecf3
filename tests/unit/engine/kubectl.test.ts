import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { ROOT, run, scratchFolder } from "../../support/shell";

/** Runs `use`, the text of a function of kubectl, in a program of its own, where a script plays kubectl. */
function output(kubectl: string | undefined, use: string, provider?: object) {
  const folder = scratchFolder("kubectl");
  if (kubectl) writeFileSync(join(folder, "kubectl"), `#!/bin/sh\n${kubectl}\n`, { mode: 0o755 });
  const program = `require("@pulumi/pulumi/log").warn = console.log;
    require("./components/pulumi-program/engine/kubectl").kubectlFor({ getProvider: () => (${JSON.stringify(provider)}) }, "hadoop")
      .then(${use}).then(console.log)`;
  const env = { PATH: kubectl ? `${folder}:${process.env.PATH}` : folder };
  return run(process.execPath, ["-r", "tsx/cjs", "-e", program], { cwd: ROOT, env });
}
const get = (options = "{}") => `(kubectl) => kubectl(["get"], ${options})`;

describe("a program that has nothing left to wait for but kubectl", () => {
  it("waits for an answer that it needs", async () => {
    assert.equal(await output("sleep 0.5; echo answer", get()), "answer");
  });

  it("ends without a watch that it can abort", async () => {
    // cat goes on for as long as the program holds its input open.
    assert.equal(await output("exec cat", get("{ signal: new AbortController().signal }")), "");
  });
});

describe("kubectl", () => {
  it("gets a kubeconfig that is an object, or a path below ~", async () => {
    const kubeconfig = { apiVersion: "v1", clusters: [{ name: "eks" }] };
    assert.deepEqual(JSON.parse(await output('cat "$KUBECONFIG"', get(), { kubeconfig })), kubeconfig);
    const path = await output('echo "$KUBECONFIG"', get(), { kubeconfig: "~/.kube/east" });
    assert.equal(path, join(homedir(), ".kube/east"));
  });

  it("gets no flag that would hide the cluster from a runner in a pod, and is ended if it hangs", async () => {
    const use = `(kubectl) => kubectl(["get"], { limitMs: 1000 }).catch(({ stdout, killed }) => stdout + killed)`;
    assert.equal(await output('echo "$@"; exec cat', use), "--namespace=hadoop get\ntrue");
  });

  it("is said once to be of no use, with the cause", async () => {
    const twice = `async (kubectl) => { for (const _ of "12") await kubectl(["get"]).catch(String); return "end" }`;
    const lines = async (kubectl?: string) =>
      (await output(kubectl, twice)).split("\n").flatMap((line) => /^(kubectl [^.]+|end)/.exec(line)?.[0] ?? []);
    assert.deepEqual(await lines(), ["kubectl is not on the PATH", "end"]);
    assert.deepEqual(await lines("echo Forbidden >&2; exit 1"), ["kubectl lacks rights in the cluster", "end"]);
    assert.deepEqual(await lines("echo NotFound >&2; exit 1"), ["end"]);
  });
});
