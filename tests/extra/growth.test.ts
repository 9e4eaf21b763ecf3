// Raising storage.size under each kind of driver. It waits too long on the kubelet for CI.
import assert from "node:assert/strict";
import { statfsSync } from "node:fs";
import { Ensemble, STORAGE } from "../support/ensemble";
import { failure } from "../support/shell";
import type { Writer } from "../support/writer";

const block = (size: string, parameters = {}) => ({ ...STORAGE, size, parameters: { type: "block", ...parameters } });

/** What each member's file system holds, to the nearest GiB. */
function sizes(zk: Ensemble) {
  return Promise.all(
    zk.addresses.map(async (_, ordinal) => {
      const { blocks, bsize } = statfsSync(await zk.disk(ordinal));
      return Math.round((blocks * bsize) / 2 ** 30);
    }),
  );
}

describe("disks that grow in use", () => {
  it("grow with no restart", async () => {
    const zk = await Ensemble.create("online", { storage: block("1Gi") });
    await zk.up();
    const lives = await zk.lives();
    await zk.up({ storage: block("2Gi") });
    assert.deepEqual([await sizes(zk), await zk.lives()], [[2, 2, 2], lives]);
  });
});

describe("disks that do not grow in use", function () {
  this.bail(true);
  let zk: Ensemble, writer: Writer;

  before(async () => {
    zk = await Ensemble.create("offline", { storage: block("1Gi", { expansion: "detached" }) });
    await zk.up();
    writer = await zk.startWriter();
  });

  it("stops no member if the driver needs them detached, and names the way forward", async () => {
    const lives = await zk.lives();
    assert.match(
      await failure(zk.up({ storage: block("2Gi", { expansion: "detached" }) })),
      /cannot grow a disk that is in use.*recovery\.replaceDisk/,
    );
    assert.deepEqual([await sizes(zk), await zk.lives()], [[1, 1, 1], lives]);
  });

  it("gets larger disks that way", async () => {
    const recovery = { replaceDisk: { id: "larger", members: [0, 1, 2] } };
    await zk.up({ storage: block("2Gi", { expansion: "remount" }), recovery });
    assert.deepEqual(await sizes(zk), [2, 2, 2]);
    await writer.assertIntact(zk.outputs.connectString, { elections: 1 });
  });

  it("restarts one member at a time if the driver needs a new mount", async () => {
    const uids = await zk.uids();
    await zk.up({ storage: block("3Gi", { expansion: "remount" }) });
    assert.deepEqual([await sizes(zk), await zk.uids()], [[3, 3, 3], uids]);
    await writer.assertIntact(zk.outputs.connectString, { elections: 1 });
  });
});
