import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { Placeholders } from "../../../components/pulumi-program/engine/placeholders";
import { readArgs } from "../../../components/pulumi-program/engine/read-args";
import { claimPlace, judgeChange as judge, judgeFixedFields } from "../../../components/pulumi-program/engine/review";
import { applied } from "../../../components/pulumi-program/manifests/applied";
import { failure } from "../../support/shell";
import { specOf } from "../../support/spec";

const judgeChange = async (...args: Parameters<typeof judge>) => (await judge(...args)).effects;
const { unknown } = pulumi as unknown as { unknown: object };
const state = applied(specOf({ replicas: 1 }));
const onClass = (storageClass: unknown, wrap = (disks: object[]): unknown => disks) => ({
  ...state,
  disks: wrap([{ size: "10Gi", storageClass }]),
});

describe("the hook that reviews a change", () => {
  it("has no effect to tell of a first deployment", async () => {
    assert.deepEqual(await judgeChange("zk", { newInputs: state }), []);
  });

  it("refuses nothing on the word of a value that preview does not know", async () => {
    for (const newInputs of [onClass(unknown), onClass(unknown, pulumi.secret)]) {
      assert.deepEqual(await judgeChange("zk", { oldInputs: onClass("fast"), newInputs }), []);
    }
  });

  it("sees no change in a class that has only become a secret", async () => {
    assert.deepEqual(
      await judgeChange("zk", { oldInputs: onClass("fast"), newInputs: onClass("fast", pulumi.secret) }),
      [],
    );
  });

  it("refuses a change of a secret class, and shows neither value", async () => {
    const change = { oldInputs: onClass("fast", pulumi.secret), newInputs: onClass("slow", pulumi.secret) };
    assert.match(
      await failure(judgeChange("zk", change)),
      /would use the class \[secret\], but its disk is of \[secret\]\./,
    );
  });

  it("knows an order that ran before the last update", async () => {
    const oldInputs = { ...state, ran: { "fromMember:a": "member 0" } };
    const order = (member: number) => ({ ...state, recovery: { fromMember: { id: "a", member } } });
    assert.deepEqual(await judgeChange("zk", { oldInputs, newInputs: order(0) }), []);
    assert.match(await failure(judgeChange("zk", { oldInputs, newInputs: order(1) })), /a has run already/);
  });
});

describe("the hook that guards the namespace", () => {
  const move = (from: unknown, to: unknown) =>
    judgeFixedFields("zk", { oldInputs: { namespace: from }, newInputs: { namespace: to } });

  it("lets one pass that is unknown, or the same secret", async () => {
    await assert.doesNotReject(Promise.all([move("here", unknown), move(pulumi.secret("here"), "here")]));
  });

  it("refuses another secret one, and shows neither", async () => {
    const message = await failure(move(pulumi.secret("here"), pulumi.secret("there")));
    assert.match(message, /namespace: \[secret\] would replace the ensemble with an empty one. Keep \[secret\],/);
  });
});

describe("an Output with no value", () => {
  it("is refused by its key, unless that has a default", async () => {
    const read = (args: object) =>
      (
        readArgs("zk", args, new Placeholders()).resolved as unknown as { promise(): Promise<{ image: string }> }
      ).promise();
    assert.equal((await read({ image: pulumi.output(undefined) })).image, specOf({}).image);
    await assert.rejects(read({ storage: { storageClassName: pulumi.output(undefined) } }), {
      message: /storage.storageClassName: is an Output with no value/,
      stack: undefined,
    });
  });
});

describe("two ensembles in one program", () => {
  it("are refused only if cluster, namespace and name are all the same", () => {
    const [run, place] = [{} as never, { subject: "first", provider: {}, name: "zookeeper", namespace: "hadoop" }];
    for (const other of [{}, { provider: {} }, { name: "other" }, { namespace: "other" }])
      claimPlace({ ...place, ...other }, run);
    assert.throws(
      () => claimPlace({ ...place, subject: "second" }, run),
      /name: zookeeper is also the name of "first"/,
    );
    claimPlace(place, {} as never);
  });
});
