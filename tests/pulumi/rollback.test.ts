import assert from "node:assert/strict";
import { repair, status } from "../support/commands";
import { RARELY } from "../support/ensemble";
import { failure, until } from "../support/shell";
import { Stack } from "../support/stack";
import type { Writer } from "../support/writer";

/** It also removes a variable, which a rollback must put back without keeping it from Pulumi for good. */
const TYPO = { jvmFlags: ["-XX:+NoSuchFlag"], env: undefined };
const GOOD = { jvmFlags: undefined, env: { TEAM: "hadoop" } };

describe("a pod template that does not start, under a client that writes throughout", function () {
  this.bail(true);
  let zk: Stack, writer: Writer;

  /** The members', and that of the scheduled backups. */
  const template = () => zk.kubectl("get statefulset/zookeeper cronjob/zookeeper-backup -o jsonpath={..template}");
  const restartedSince = async (lives: string[]) => (await zk.lives()).filter((life) => !lives.includes(life)).length;

  async function assertRollsBack(update: () => Promise<unknown>) {
    const [good, lives] = [await template(), await zk.lives()];
    const message = await failure(update());
    assert.match(message, /keeps crashing[^]*NoSuchFlag[^]*rolled back[^]*Every member serves/);
    assert.doesNotMatch(message, /any pod that is recreated takes it/);
    assert.deepEqual([await template(), await restartedSince(lives)], [good, 1]);
    await writer.assertIntact(zk.outputs.connectString);
  }

  async function assertRevertRestartsNobody(options = {}) {
    const lives = await zk.lives();
    await zk.up(GOOD, options);
    assert.equal(await restartedSince(lives), 0);
  }

  before(async () => {
    zk = await Stack.create("rollback");
    writer = await zk.given({ ...GOOD, backup: { ...RARELY, beforeUpdates: false } });
  });

  it("is rolled back, and then a pod that is lost comes back and the repair works", async () => {
    await assertRollsBack(() => zk.up(TYPO));
    assert.match((await status(zk)).output, /rolled back/);
    const [follower] = await zk.followers();
    await zk.kubectl(`delete pvc zookeeper-data-zookeeper-${follower} --wait=false`);
    assert.match(await repair(zk), new RegExp(`zookeeper-${follower} is repaired`));
    await writer.assertIntact(zk.outputs.connectString);
  });

  it("is tried again by the same config", () => assertRollsBack(() => zk.up()));

  it("is reverted with no restart", () => assertRevertRestartsNobody());

  it("is rolled back by the repair if the steward was killed", async () => {
    const [good, lives] = [await template(), await zk.lives()];
    // This registry fails at first, which leaves time to kill the steward.
    const update = failure(zk.up({ ...TYPO, image: "registry.test/fails-1/zookeeper:3.9.6" }));
    await until("the first restart", () => restartedSince(lives));
    await zk.killSteward();
    await update;
    assert.match(await repair(zk), /Rolling back to the last good pod template/);
    assert.equal(await template(), good);
    await writer.assertIntact(zk.outputs.connectString);
  });

  it("is tried again and reverted in the same way with --refresh", async () => {
    await assertRollsBack(() => zk.up({}, { refresh: true }));
    zk.config = { ...zk.config, image: undefined };
    await assertRevertRestartsNobody({ refresh: true });
  });

  it("leaves no field behind that the config cannot remove", async () => {
    await zk.up({ env: undefined });
    assert.doesNotMatch(await template(), /TEAM/);
    await writer.assertIntact(zk.outputs.connectString, { elections: 1 });
  });
});
