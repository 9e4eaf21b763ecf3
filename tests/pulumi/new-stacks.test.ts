import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { comment } from "../support/commands";
import { installPrometheusKinds } from "../support/kinds";
import { failure, kubectl, scratchFolder } from "../support/shell";
import { committed, Stack } from "../support/stack";

describe("a new stack", () => {
  it("is refused bad config in one message, with no stack trace and nothing made", async () => {
    const stack = await Stack.create("bad", { replica: 3, heap: "1g", resources: { limits: { memory: "512Mi" } } });
    const error = await failure(stack.preview());
    assert.match(error, /2 problems in the configuration[^]*Did you mean "replicas"[^]*heap: 1Gi does not fit/);
    assert.doesNotMatch(error, /\n\s+at .*components/);
    assert.equal(await kubectl("get namespace bad --ignore-not-found"), "");
  });

  it("is refused a PriorityClass that exists, in preview, and is told how to use it", async () => {
    await kubectl("create priorityclass theirs --value=7");
    const stack = await Stack.create("theirs", { priorityClass: { name: "theirs" } });
    assert.match(
      await failure(stack.preview()),
      /the PriorityClass theirs exists already, and is not this ensemble's.*priorityClass.create: false/,
    );
  });
});

describe("the committed prod stack, with no cluster", () => {
  const folder = scratchFolder("rendered");
  let stack: Stack;
  before(async () => {
    stack = await Stack.create("rendered", {}, committed("prod"));
    stack.automation.workspace.envVars.KUBECONFIG = join(folder, "missing");
  });

  it("previews its first deployment", async () => {
    const text = await comment(stack, {}, stack.automation.workspace.envVars);
    assert.match(text, /^### rendered: a new ensemble\n.*^create StatefulSet zookeeper-members$/ms);
  });

  it("renders as plain YAML", async () => {
    await stack.up({ "kubernetes:context": undefined, "kubernetes:renderYamlToDirectory": join(folder, "yaml") });
    const manifests = join(folder, "yaml/1-manifest");
    const read = (name: string) => parse(readFileSync(join(manifests, name), "utf8")) as { kind: string };
    const kinds = readdirSync(manifests).map((name) => read(name).kind);
    const count = (kind: string) => kinds.filter((other) => other === kind).length;
    assert.deepEqual(["StatefulSet", "StorageClass", "Service", "Job"].map(count), [1, 3, 5, 2]);
  });
});

describe("the platforms' stack files", () => {
  before(() => Promise.all([kubectl("create namespace hadoop"), installPrometheusKinds()]));

  for (const platform of ["eks", "gke", "aks", "openshift"]) {
    it(`preview with no warning, and the API server accepts each object: ${platform}`, async () => {
      const config = committed(platform, "examples/platforms");
      const stack = await Stack.create(platform, {}, config);
      const { stdout } = await stack.preview();
      assert.match(stdout, /StatefulSet zookeeper-members +create/);
      assert.doesNotMatch(stdout, /warning: [\w.]+: /);
      const folder = scratchFolder(platform);
      await stack.up({ "kubernetes:renderYamlToDirectory": folder });
      const accepted = await kubectl(
        "apply --server-side --dry-run=server --validate=strict -f",
        join(folder, "1-manifest"),
      );
      assert.equal(accepted.match(/^(statefulset|job|cronjob)\b.* serverside-applied/gm)?.length, 5);
    });
  }

  it("are refused where auto-naming is off, and accepted with the cure that the error names", async () => {
    const stack = await Stack.create("verbatim", { "pulumi:autonaming": { mode: "verbatim" } });
    const [, cure = ""] = /pulumi:autonaming: verbatim gives .* Add (.*)\./.exec(await failure(stack.preview())) ?? [];
    const { stdout } = await stack.preview(
      { "pulumi:autonaming": parse(`mode: verbatim\n${cure}`) as object },
      { diff: true },
    );
    assert.match(stdout, /"zookeeper-converge-[\da-f]{8}"/);
  });
});
