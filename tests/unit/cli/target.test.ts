import assert from "node:assert/strict";
import { chmodSync, cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { findTarget, type Where } from "../../../cli/target";
import { COMPONENT_TYPE } from "../../../components/common/contract/names";
import { ROOT, scratchFolder } from "../../support/shell";

const place = async (folder: string, where: Where) => {
  const { name, namespace, context, kubeconfig } = await findTarget(folder, where);
  return [name, namespace, context, kubeconfig].join(" ").trim();
};

function ensemble(name: string, inputs: object) {
  return [
    { urn: `provider-${name}`, id: "1", type: "pulumi:providers:kubernetes", inputs },
    { urn: name, type: COMPONENT_TYPE },
    {
      urn: "",
      type: "kubernetes:core/v1:ConfigMap",
      id: `data/${name}-record`,
      parent: name,
      provider: `provider-${name}::1`,
    },
  ];
}

describe("the ensemble that a command is about", () => {
  const { PATH } = process.env;
  let checkout: string, other: string;

  const fromFile = (text: string, where: Where = {}) => {
    writeFileSync(join(checkout, "Pulumi.mine.yaml"), text);
    return place(checkout, { stack: "mine", ...where });
  };
  const pulumiDoes = (script: string) => {
    writeFileSync(join(other, "bin/pulumi"), `#!/bin/sh\n${script}\n`);
    chmodSync(join(other, "bin/pulumi"), 0o755);
  };
  const stateHolds = (...resources: object[]) => pulumiDoes(`echo '${JSON.stringify({ deployment: { resources } })}'`);

  beforeEach(() => {
    [checkout, other] = [scratchFolder("checkout"), scratchFolder("other")];
    symlinkSync(join(ROOT, "components"), join(checkout, "components"));
    cpSync(join(ROOT, "Pulumi.yaml"), join(checkout, "Pulumi.yaml"));
    mkdirSync(join(other, "bin"));
    pulumiDoes("echo 'error: not logged in' >&2; exit 255");
    process.env.PATH = join(other, "bin") + delimiter + PATH;
  });
  afterEach(() => (process.env.PATH = PATH));

  it("comes from this program's stack file, with the component's defaults and no Pulumi login", async () => {
    assert.equal(await place(ROOT, { stack: "acme/zookeeper/prod" }), "zookeeper hadoop prod");
    assert.equal(await fromFile(""), "zookeeper hadoop");
    assert.equal(await fromFile("\uFEFFconfig:\r\n  zookeeper:name: ' zk'\r\n  zookeeper:replicas: many"), "zk hadoop");
  });

  it("is overridden by flags, which also do without a stack", async () => {
    const flags = { name: "zk", namespace: "data", context: "east" };
    assert.equal(await place(ROOT, { stack: "prod", ...flags }), "zk data east");
    assert.equal(await place(other, flags), "zk data east");
    await assert.rejects(place(other, {}), /Name a stack, or give --namespace/);
  });

  it("is never guessed from a stack file that does not tell, such as another program's", async () => {
    for (const text of ["environment: [prod]", "config: { 'zookeeper:namespace': { secure: abc } }"])
      await assert.rejects(fromFile(text), /The stack mine cannot be read: not logged in\n.*give --namespace/);
    cpSync(join(ROOT, "Pulumi.yaml"), join(other, "Pulumi.yaml"));
    writeFileSync(join(other, "Pulumi.mine.yaml"), "");
    await assert.rejects(place(other, { stack: "mine" }), /cannot be read: not logged in/);
  });

  it("comes from the state then, with its provider's cluster", async () => {
    stateHolds(...ensemble("one", { context: "east" }));
    assert.equal(await place(other, { stack: "mine" }), "one data east");
    stateHolds(...ensemble("one", {}), ...ensemble("two", { kubeconfig: "west.yaml" }));
    await assert.rejects(
      place(other, { stack: "mine" }),
      /--name one --namespace data, or --name two --namespace data/,
    );
    writeFileSync(join(other, "west.yaml"), "");
    assert.equal(await place(other, { stack: "mine", name: "two" }), `two data  ${other}/west.yaml`);
    stateHolds();
    await assert.rejects(place(other, { stack: "mine" }), /has no ensemble deployed/);
  });

  it("uses the stack's kubeconfig file, and never falls back on another cluster", async () => {
    const east = "config: { 'kubernetes:kubeconfig': east.yaml }";
    await assert.rejects(fromFile(east), /Give --context or --kubeconfig/);
    writeFileSync(join(checkout, "east.yaml"), "");
    assert.match(await fromFile(east), /east.yaml$/);
    assert.equal(await fromFile(east, { kubeconfig: "mine" }), "zookeeper hadoop  mine");
    const secret = "config: { 'kubernetes:kubeconfig': { secure: abc } }";
    await assert.rejects(fromFile(secret), /Give --context/);
    assert.equal(await fromFile(secret, { context: "east" }), "zookeeper hadoop east");
  });

  it("does without the deployer's kubeconfig where the record's uid can tell that the cluster is the stack's", async () => {
    const [provider, component, record] = ensemble("one", { kubeconfig: "/home/deployer/.kube/config" });
    stateHolds(provider!, component!, { ...record, outputs: { metadata: { uid: "7" } } });
    const { kubeconfig, recordUid } = await findTarget(other, { stack: "mine" });
    assert.deepEqual([kubeconfig, recordUid], [undefined, "7"]);
  });

  it("is refused with the fix for a missing stack, a broken file or a bad name", async () => {
    await assert.rejects(place(ROOT, { stack: "prd" }), /This folder has files for: dev, prod/);
    await assert.rejects(fromFile("config: {"), /Pulumi.mine.yaml cannot be read/);
    await assert.rejects(fromFile("", { namespace: "Not_One" }), /namespace: Not_One /);
  });
});
