import assert from "node:assert/strict";
import { bootFile, EMPTY_RECORD } from "../../../components/common/contract/record";
import { decode } from "../../../components/common/contract/record-format";
import { program } from "../../../components/pulumi-program/manifests/programs";
import { stewardFiles } from "../../../components/pulumi-program/manifests/steward-job";
import { ROOT } from "../../support/shell";
import { specOf } from "../../support/spec";

const id = { name: "zk", namespace: "ns", clusterDomain: "local" };

describe("the steward's record", () => {
  it("reads format 1, as every later release must", () => {
    const stored = '{"format":1,"epoch":7,"voters":[0,2],"done":["restore:a"],"tls":"require"}';
    assert.deepEqual(decode(stored), {
      epoch: 7,
      voters: [0, 2],
      done: ["restore:a"],
      tls: "require",
      podsToRestart: [],
      claimsToReplace: [],
      orders: {},
      peerLogin: "off",
    });
  });

  it("refuses a later format and damaged text", () => {
    assert.throws(() => decode('{"format":2}'), /has format 2, and this release reads 1/);
    assert.throws(() => decode("{"), /not valid JSON/);
  });

  it("gives members server lines with no client port, and names no founder before that is announced", () => {
    const founding = { founder: 0, announced: false };
    const lines = bootFile(id, { ...EMPTY_RECORD, epoch: 7, voters: [1], founding });
    assert.equal(lines, "epoch=7\ntls=off\nserver.2=zk-1.ns.svc.local:2888:3888:participant\n");
  });
});

describe("the steward's bundle", () => {
  it("fits half a ConfigMap beside all that goes with it, with nothing of Pulumi's or of this checkout's path", () => {
    const text = program("steward");
    const fullest = specOf({
      backup: { remote: { url: "s3://a/b" } },
      recovery: { undo: { id: 1, path: "/a", to: "0x1" } },
    });
    assert.ok(text.length > 10_000 && JSON.stringify(stewardFiles(fullest, text)).length < 2 ** 19);
    assert.ok(!text.includes("@pulumi") && !text.includes(ROOT));
  });
});
