import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findTarget } from "../../../cli/target";
import { ROOT } from "../../support/shell";

describe("the ensemble that a command is about", () => {
  let folder: string;
  const fromFile = (text: string, flags = {}) => {
    writeFileSync(join(folder, "Pulumi.mine.yaml"), text);
    return findTarget(folder, "mine", flags);
  };

  before(() => (folder = mkdtempSync(join(tmpdir(), "target-"))));
  after(() => rmSync(folder, { recursive: true }));

  it("comes from the stack file, with the component's defaults", () => {
    const prod = { name: "zookeeper", namespace: "hadoop", context: "prod", kubeconfig: undefined };
    assert.deepEqual(findTarget(ROOT, "acme/zookeeper/prod", {}), prod);
    assert.deepEqual(fromFile(""), { ...prod, context: undefined });
  });

  it("is overridden by flags, which also do without a stack", () => {
    const flags = { name: "zk", namespace: "data", context: "east" };
    assert.deepEqual(findTarget(ROOT, "prod", flags), { ...flags, kubeconfig: undefined });
    assert.deepEqual(findTarget(folder, undefined, flags), { ...flags, kubeconfig: undefined });
    assert.throws(() => findTarget(folder, undefined, {}), /Name a stack, or give --namespace/);
  });

  it("is found although other keys are wrong", () => {
    assert.equal(fromFile("config: { 'zookeeper:name': zk, 'zookeeper:replicas': many }").name, "zk");
  });

  it("uses the stack's kubeconfig file, and never falls back on another cluster", () => {
    assert.equal(fromFile("config: { 'kubernetes:kubeconfig': east.yaml }").kubeconfig, "east.yaml");
    const secret = "config: { 'kubernetes:kubeconfig': { secure: abc } }";
    assert.throws(() => fromFile(secret), /Give --context/);
    assert.equal(fromFile(secret, { context: "east" }).context, "east");
  });

  it("is refused with the fix for a missing stack, a broken file or a bad name", () => {
    assert.throws(() => findTarget(ROOT, "prd", {}), /no Pulumi.prd.yaml in .* Use one of: dev, prod/);
    assert.throws(() => fromFile("config: {"), /Pulumi.mine.yaml cannot be read/);
    assert.throws(() => fromFile("", { namespace: "Not_One" }), /namespace: Not_One /);
  });
});
