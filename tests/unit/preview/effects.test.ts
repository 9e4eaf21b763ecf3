import assert from "node:assert/strict";
import { applied } from "../../../components/manifests/steward-goal";
import { effects } from "../../../components/preview/effects";
import { specOf } from "../../support/spec";

const image = "zookeeper:3.9.7";
const restore = { backup: { beforeUpdates: false }, recovery: { restore: { id: 1, backup: "latest" } } };

const CASES: [from: object, to: object, words: string][] = [
  [{}, { external: false, rollout: { timeoutSeconds: 60 } }, ""],
  [{}, { image }, "rolling restart of 3 members, leader last"],
  [{}, { replicas: 5 }, "grow 3 → 5, no restart"],
  [{}, { storage: { size: "20Gi" } }, "disks 10Gi → 20Gi"],
  [{ replicas: 5 }, { image, backup: {} }, "a backup first; shrink 5 → 3; rolling restart of 3 members, leader last"],
  [{}, { image, rollout: { canary: 1 } }, "canary: restart of 1 of 3 members, then a pause"],
  [{ rollout: { canary: 1 } }, {}, "a paused roll goes on, leader last"],
  [
    { replicas: 2 },
    { replicas: 2, image },
    "rolling restart of 2 members, leader last: an OUTAGE, since fewer than 3 members cannot spare one",
  ],
  [
    {},
    restore,
    'ALL DATA IS REPLACED by the backup "latest", and later writes are set aside: an OUTAGE, and every session ends',
  ],
  [restore, restore, ""],
  [restore, { backup: restore.backup }, ""],
  [
    {},
    { recovery: { replaceDisk: { id: 1, member: 2 } } },
    "member 2's disk is deleted, and it resyncs onto a fresh one",
  ],
  [{ tenants: { hdfs: {} } }, { tenants: { yarn: {} } }, "tenant hdfs removed, its data kept; tenant yarn added"],
];

describe("a change's effect in words", () => {
  for (const [from, to, words] of CASES) {
    it(`is "${words}" from ${JSON.stringify(from)} to ${JSON.stringify(to)}`, () => {
      assert.equal(effects(applied(specOf(from)), applied(specOf(to))).join("; "), words);
    });
  }
});
