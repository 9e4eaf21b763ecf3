// The fixtures are what the first release stored, after a restore and a replaceDisk whose ids were unquoted dates.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseListing } from "../../cli/backups/manifest";
import { bootFile, copyOf } from "../../components/common/contract/record";
import { decode, encode } from "../../components/common/contract/record-format";
import { claimState } from "../../components/in-cluster/steward/kubernetes/objects";
import { applied } from "../../components/pulumi-program/manifests/applied";
import { goal } from "../../components/pulumi-program/manifests/steward-goal";
import { migrate, type StoredApplied } from "../../components/pulumi-program/preview/applied";
import { changeProblems } from "../../components/pulumi-program/preview/change";
import { effects } from "../../components/pulumi-program/preview/effects";
import { specOf } from "../support/spec";

const stored = <Content>(name: string) =>
  JSON.parse(readFileSync(join(__dirname, "fixtures/first-release", `${name}.json`), "utf8")) as Content;
const { state, boot } = stored<{ state: string; boot: string }>("record");

const specWith = (restoreId: string, diskId: string, more = {}) =>
  specOf({
    namespace: "upgrade",
    zones: "us-west-2a, us-west-2b, us-west-2c",
    storage: { size: "1Gi", provisioner: "ebs.csi.aws.com" },
    tenants: { hdfs: {} },
    tls: { secretName: "tls" },
    backup: {},
    recovery: { restore: { id: restoreId, backup: "20261226T112811Z" }, replaceDisk: { id: diskId, member: 1 } },
    allowAnonymous: true,
    ...more,
  });
const SPELLINGS = [
  specWith("2026-01-02", "2026-01-03"),
  specWith("2026-01-02 00:00:00 +0000 UTC", "2026-01-03 00:00:00 +0000 UTC"),
];

describe("what the first release stored", () => {
  it("has a record in which both orders count as run, with or without quotes around their ids", () => {
    for (const spec of SPELLINGS)
      assert.deepEqual(
        goal(spec)
          .orders.map(({ key }) => key)
          .sort(),
        [...decode(state).done].sort(),
      );
  });

  it("has a record that gives members the same boot file", () => {
    assert.equal(bootFile(SPELLINGS[0]!, decode(state)), boot);
  });

  it("has a record that is written back under the same keys, with the two that were added since", () => {
    const keys = (text: string) => Object.keys(JSON.parse(text) as object).sort();
    assert.match(decode(state).currentRevision ?? "", /^zookeeper-/);
    assert.deepEqual(keys(encode(decode(state))), [...keys(state), "orders", "peerLogin"].sort());
  });

  it("has claims from which that record is rebuilt", () => {
    const { recordCopy, disk } = claimState({ metadata: { annotations: stored("claim-annotations") } }, {}, "");
    assert.deepEqual([recordCopy, disk.zone], [copyOf(decode(state)), "us-west-2a"]);
  });

  it("has a backup manifest that is listed whole", () => {
    const manifest = stored<{ name: string }>("manifest");
    assert.deepEqual(parseListing(`${manifest.name}\t${JSON.stringify(manifest)}`), [manifest]);
  });

  it("has a Pulumi state against which preview announces the roll, and no order", () => {
    const old = migrate(stored<StoredApplied>("applied"));
    for (const next of SPELLINGS.map(applied)) {
      assert.deepEqual(changeProblems(old, next), []);
      assert.deepEqual(effects(old, next), [
        "a backup first",
        "rolling restart of 3 members, three times, to make the members log in to each other, because the pod template changed",
        "the default `quota` of a tenant becomes 1051000 znodes and 451Mi of data, though a tenant that holds more keeps room to write",
        "OPENING by `allowAnonymous` of the client port to clients that do not log in",
      ]);
    }
  });

  it("has a Pulumi state against which preview wants allowAnonymous set either way, and every tenant kept", () => {
    const refusedKeys = (more: object) =>
      changeProblems(
        migrate(stored<StoredApplied>("applied")),
        applied(specWith("2026-01-02", "2026-01-03", more)),
      ).map(({ key }) => key);
    assert.deepEqual([{ allowAnonymous: undefined }, { allowAnonymous: false }, { tenants: {} }].map(refusedKeys), [
      ["allowAnonymous"],
      [],
      ["tenants.hdfs"],
    ]);
  });
});
