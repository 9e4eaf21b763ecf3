import assert from "node:assert/strict";
import { existsSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { listBackups, runSchedule, takeBackup } from "../support/commands";
import { Direct } from "../support/direct";
import { ZONES } from "../support/ensemble";
import { createMany, failsAtTheStop, limitDisk } from "../support/faults";
import { cordon, uncordonAll } from "../support/nodes";
import { failure, until } from "../support/shell";
import type { Writer } from "../support/writer";

describe("orders that go wrong", () => {
  const backup = { schedule: "@yearly", keep: 2 };
  let zk: Direct, writer: Writer, good: string, filler: string;
  const restore = (id: string, name = good) => ({ recovery: { restore: { id, backup: name } } });

  /** Leaves member 0 room to serve, but not for a copy of the data. */
  function nearlyFillDisk() {
    const { bavail, bsize } = statfsSync(join(filler, ".."));
    writeFileSync(filler, Buffer.alloc(bavail * bsize - 2 ** 21));
  }

  /** Ends red, with no member stopped. */
  async function assertRefused(change: Record<string, unknown>, cause: RegExp) {
    const [config, lives] = [zk.config, await zk.lives()];
    const message = await failure(zk.up(change));
    zk.config = config;
    assert.deepEqual(await zk.lives(), lives);
    assert.match(message, cause);
    await writer.assertIntact(zk.outputs.connectString);
  }

  before(async () => {
    zk = new Direct("orders", { backup });
    await zk.up();
    await limitDisk(zk, 0, "64m");
    await zk.untilReady();
    filler = join(await zk.disk(0), "filler");
    writer = await zk.startWriter(undefined, { sessionTimeout: 4000 });
    await createMany(writer.client, "/data-", 40, 100_000);
    good = await takeBackup(zk);
    await writer.stop();
    writer = await zk.startWriter(undefined, { sessionTimeout: 120_000 });
  });

  afterEach(() => rmSync(filler, { force: true }));

  it("stops no member for a restore together with fewer replicas, if the backup does not exist", () =>
    assertRefused({ replicas: 1, ...restore("typo", "no-such-backup") }, /There is no backup "no-such-backup"/));

  it("stops no member to move in from an address that does not answer", () => {
    const recovery = { fromEnsemble: { id: "move", servers: { 1: "nobody.orders.svc.cluster.local:2888:3888" } } };
    return assertRefused({ recovery }, /Could not copy the data from .*nobody.*no leader can be reached/);
  });

  it("stops no member for a restore that a disk has no room for", () => {
    nearlyFillDisk();
    return assertRefused(restore("tight"), /zookeeper-0 has \S+ free, and needs \S+ for the copy/);
  });

  it("keeps the good backup when the schedule runs after three restores that failed", async () => {
    const safetyCopies = async () => (await listBackups(zk)).filter(({ name }) => name.endsWith("-before-restore"));
    for (let attempt = 0; attempt < 3 && (await safetyCopies()).length < 2; attempt++) {
      await assertRefused(restore(`typo-${attempt}`, "no-such-backup"), /There is no backup/);
    }
    await runSchedule(zk);
    const kinds = (await listBackups(zk)).map(({ name }) => (name === good ? "good" : name.replace(/^\w+-?/, "")));
    assert.deepEqual(kinds, ["good", "before-restore", "before-restore", ""]);
  });

  it("brings back the data it had when a restore fails after the members have stopped, and is then removed", async () => {
    const message = await failsAtTheStop(zk, restore("late"), () => Promise.resolve(nearlyFillDisk()));
    assert.match(message, /zookeeper-0 .*(full disk|Could not copy the data)/s);
    await until("the failed copy to go", () => !existsSync(join(filler, "../incoming")), 30);
    await zk.up({ recovery: undefined });
    await writer.assertRecovered(zk.outputs.connectString);
  });

  it("refuses another order under an id that has run", async () => {
    await zk.up({ recovery: { replaceDisk: { id: "once", member: 1 } } });
    await writer.assertIntact(zk.outputs.connectString, { elections: 1 });
    const other = { recovery: { replaceDisk: { id: "once", member: 2 } } };
    const refusal = /recovery\.replaceDisk\.id: once has run already, for a different request/;
    await assertRefused(other, refusal);
  });

  it("keeps the disk of an order to replace it that failed and is then withdrawn", async () => {
    const uids = await zk.uids();
    await cordon(ZONES[2]!);
    await zk.deletePods(2);
    const message = await failure(zk.up({ recovery: { replaceDisk: { id: "mistake", member: 1 } } }));
    assert.match(message, /zookeeper-2 cannot be scheduled/);
    await uncordonAll();
    await zk.up({ recovery: undefined });
    assert.deepEqual(await zk.uids(), uids);
    await writer.assertIntact(zk.outputs.connectString, { elections: 1 });
  });
});
