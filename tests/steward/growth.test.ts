// Raising storage.size under each kind of driver.
import assert from "node:assert/strict";
import { statfsSync } from "node:fs";
import { Direct } from "../support/direct";
import { STORAGE } from "../support/ensemble";
import { failure, kubectl } from "../support/shell";

const block = (size: string, parameters = {}) => ({ ...STORAGE, size, parameters: { type: "block", ...parameters } });

/** What each member's file system holds, to the nearest GiB. */
function sizes(zk: Direct) {
  return Promise.all(
    zk.addresses.map(async (_, ordinal) => {
      const { blocks, bsize } = statfsSync(await zk.disk(ordinal));
      return Math.round((blocks * bsize) / 2 ** 30);
    }),
  );
}

describe("disks that grow in use", () => {
  it("grow with no restart", async () => {
    const zk = new Direct("online", { storage: block("1Gi") });
    await zk.up();
    const lives = await zk.lives();
    await zk.up({ storage: block("2Gi") });
    assert.deepEqual([await sizes(zk), await zk.lives()], [[2, 2, 2], lives]);
    await kubectl("delete namespace online --wait=false");
  });
});

describe("disks that do not grow in use", () => {
  // The steward gives the kubelet half of its timeout to grow a disk in use.
  const rollout = { timeoutSeconds: 60 };
  const zk = new Direct("offline", { storage: block("1Gi", { expansion: "detached" }), rollout });

  it("stops no member if the driver needs them detached, and names the way forward", async () => {
    await zk.deployed();
    const lives = await zk.lives();
    assert.match(
      await failure(zk.up({ storage: block("2Gi", { expansion: "detached" }) })),
      /cannot grow a disk that is in use.*recovery\.replaceDisk/,
    );
    assert.deepEqual([await sizes(zk), await zk.lives()], [[1, 1, 1], lives]);
  });

  it("gets larger disks by recovery.replaceDisk", async () => {
    const writer = await zk.given();
    const recovery = { replaceDisk: { id: "larger", members: [0, 1, 2] } };
    await zk.up({ storage: block("2Gi", { expansion: "remount" }), recovery });
    assert.deepEqual(await sizes(zk), [2, 2, 2]);
    await writer.assertIntact(zk.outputs.connectString, { elections: 1 });
  });

  it("restarts one member at a time if the driver needs a new mount", async () => {
    const writer = await zk.given({ storage: block("2Gi", { expansion: "remount" }) });
    const uids = await zk.uids();
    await zk.up({ storage: block("3Gi", { expansion: "remount" }) });
    assert.deepEqual([await sizes(zk), await zk.uids()], [[3, 3, 3], uids]);
    await writer.assertIntact(zk.outputs.connectString, { elections: 1 });
  });
});
