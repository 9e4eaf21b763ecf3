import assert from "node:assert/strict";
import { applied } from "../../../components/pulumi-program/manifests/applied";
import { changeProblems, fixedFieldProblems } from "../../../components/pulumi-program/preview/change";
import { specOf } from "../../support/spec";

const storage = { provisioner: "ebs.csi.aws.com" };
const running = { zones: "a,b,c", storage };

function refusals(change: object, old: object = {}) {
  const problems = changeProblems(
    applied(specOf({ ...running, ...old })),
    applied(specOf({ ...running, ...old, ...change })),
  );
  return problems.map(({ key, message }) => `${key}: ${message}`).join("\n");
}

const replace = (id: number, ...members: number[]) => ({ recovery: { replaceDisk: { id, members } } });

describe("a change of spec", () => {
  it("may resize, grow the disks, add a zone for new members and drop the zone of leavers", () => {
    assert.equal(refusals({ replicas: 5, zones: "a,b,c,d", storage: { ...storage, size: "11Gi" } }), "");
    assert.equal(refusals({ replicas: 1, zones: "a" }), "");
  });

  it("may not rename the headless Service, nor adopt what is its own", () => {
    const adopt = (id: number) => ({ recovery: { adopt: { id, statefulSet: "zookeeper" } } });
    assert.match(refusals({ serviceName: "other" }), /^serviceName: other would replace the StatefulSet/);
    assert.match(refusals(adopt(2), adopt(1)), /^recovery.adopt: zookeeper already belongs to this stack/);
    assert.equal(refusals({ serviceName: "zookeeper", ...adopt(1) }, adopt(1)), "");
  });

  it("may not shrink a disk, in whatever unit", () => {
    assert.match(
      refusals({ storage: { ...storage, size: "10G" } }),
      /^storage.size: 10G is smaller than the current 10Gi/,
    );
  });

  it("may not move a member or change its class, and names each one", () => {
    assert.match(refusals({ zones: "a,c,b" }), /^zones: member 1 would move to c.*\nzones: member 2 would move to b/);
    assert.match(
      refusals({ storage: { storageClassName: "fast" } }, { zones: [], storage: {} }),
      /^storage: member 0 would use the class fast/,
    );
  });

  it("may do those under a new order to replace the disks, but not under one that has run", () => {
    assert.equal(refusals({ zones: "a,b,d", ...replace(1, 2) }), "");
    assert.equal(refusals({ storage: { ...storage, size: "1Gi" }, ...replace(1, 0, 1, 2) }), "");
    assert.match(refusals({ zones: "a,b,d" }, replace(1, 2)), /member 2 would move/);
  });

  it("may not give another order the id of one that has run, however that is spelt", () => {
    assert.match(
      refusals(replace(1, 1), replace(1, 2)),
      /^recovery.replaceDisk.id: 1 has run already, for a different request \(member 2\)/m,
    );
    const restore = (id: string, backup: string) => ({ backup: {}, recovery: { restore: { id, backup } } });
    assert.match(
      refusals(restore("2026-01-02", "b"), restore("2026-01-02 00:00:00 +0000 UTC", "a")),
      /has run already/,
    );
    assert.equal(refusals(restore("2026-01-03", "b"), restore("2026-01-02", "a")), "");
  });

  it("may not order the impossible, though an old order may stay through a resize", () => {
    assert.match(refusals(replace(1, 3)), /3 is not a member. Use an ordinal from 0 to 2/);
    assert.match(refusals(replace(1, 0), { replicas: 1 }), /holds the only copy/);
    assert.match(refusals({ recovery: { restore: { id: 1, backup: "latest" } } }), /Set the backup section/);
    assert.equal(refusals({ replicas: 1 }, replace(1, 2)), "");
  });

  it("may drop the tls section only once TLS is off", () => {
    assert.match(refusals({ tls: undefined }, { tls: { secretName: "tls" } }), /Set tls.enabled: false/);
    assert.equal(refusals({ tls: undefined }, { tls: { secretName: "tls", enabled: false } }), "");
  });

  it("may give up the namespace only when that would not delete it", () => {
    const owned = { name: "zk", namespace: "a", createNamespace: true };
    const next = { ...owned, createNamespace: false, reclaimPolicy: "Retain" };
    assert.equal(fixedFieldProblems({ ...owned, reclaimPolicy: "Delete" }, next)[0]?.key, "createNamespace");
    assert.deepEqual(fixedFieldProblems({ ...owned, reclaimPolicy: "Retain" }, next), []);
  });

  it("is not refused for a namespace that preview cannot know yet", () => {
    assert.deepEqual(fixedFieldProblems({ namespace: "a" }, { namespace: undefined }), []);
  });
});
