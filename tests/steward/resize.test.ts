import assert from "node:assert/strict";
import { Direct } from "../support/direct";
import { STORAGE, ZONES } from "../support/ensemble";
import { cordon, uncordonAll } from "../support/nodes";
import { failure, until } from "../support/shell";
import type { Writer } from "../support/writer";

const upTo = (count: number) => [...Array(count).keys()];

describe("resizing and disks, under a client that writes throughout", () => {
  const zk = new Direct("resize", { placement: { allowSharedHosts: true } });
  const writers = new Set<Writer>();
  let writer: Writer;

  async function given(replicas: number) {
    writer = await zk.given({ replicas });
    writers.add(writer);
  }

  async function resize(replicas: number, update: () => Promise<unknown> = () => zk.up({ replicas }), elections = 0) {
    const staying = Math.min(replicas, zk.addresses.length);
    const lives = (await zk.lives()).slice(0, staying);
    await update();
    assert.deepEqual((await zk.lives()).slice(0, staying), lives);
    assert.deepEqual(await zk.voters(), upTo(replicas));
    await until("one claim for each member", async () => (await zk.uids()).length === 1 + replicas);
    await writer.assertIntact(zk.outputs.connectString, { elections });
  }

  it("grows from 1 to 3", async () => {
    await given(1);
    await resize(3);
    // A client that knows one member stops for as long as that takes to restart.
    await writer.stop();
  });

  it("grows from 3 to 5, each member in its zone, though the steward is killed on the way", async () => {
    await given(3);
    await resize(5, async () => {
      // The soak keeps it from finishing first.
      const update = failure(zk.up({ replicas: 5, rollout: { minReadySeconds: 600 } }));
      await until("the first joiner's vote", async () => (await zk.voters()).includes(3));
      await zk.killSteward();
      await update;
      await zk.up({ rollout: undefined });
    });
    assert.deepEqual(await Promise.all(upTo(5).map((ordinal) => zk.zoneOf(ordinal))), [...ZONES, ZONES[0], ZONES[1]]);
  });

  it("shrinks from 5 to 3, and a leaving leader hands over first", async () => {
    await given(5);
    // With no write under way the election is a tie, which goes to the highest id.
    for (let tries = 0; (await zk.leader()).ordinal < 3; tries++) {
      assert.ok(tries < 8, "no leaver came to lead");
      await zk.deletePods((await zk.leader()).ordinal);
      await zk.untilReady();
      await writer.assertIntact(zk.outputs.connectString, { elections: 1 });
    }
    const { epoch } = await zk.leader();
    await resize(3, undefined, 1);
    assert.equal((await zk.leader()).epoch, epoch + 1);
  });

  it("grows from 3 to 9, and returning members catch up", async () => {
    await given(3);
    await resize(9);
  });

  it("shrinks from 9 to 3 together with a change of template, and grows the disks in place", async () => {
    await given(9);
    const uids = (await zk.uids()).slice(0, 4);
    await zk.up({ replicas: 3, podLabels: { round: "2" }, storage: { ...STORAGE, size: "2Gi" } });
    assert.deepEqual(
      (await zk.pods()).map(({ metadata }) => metadata?.labels?.round),
      ["2", "2", "2"],
    );
    assert.deepEqual(await zk.voters(), upTo(3));
    assert.deepEqual((await zk.uids()).slice(0, 4), uids);
    assert.equal((await zk.claim(2)).status?.capacity?.storage, "2Gi");
    await writer.assertIntact(zk.outputs.connectString, { elections: 2 });
  });

  it("refuses to move a member away from its disk, and touches none", async () => {
    await given(3);
    const [lives, uids] = [await zk.lives(), await zk.uids()];
    assert.match(await failure(zk.up({ zones: ZONES.slice(0, 2) })), /zones: member 2 would move to us-west-2a/);
    assert.deepEqual([await zk.lives(), await zk.uids()], [lives, uids]);
    zk.config.zones = ZONES;
  });

  it("moves a member whose zone is gone for good to a fresh disk in another", async () => {
    await given(3);
    await cordon(ZONES[2]!);
    await zk.deletePods(2);
    await zk.up({ zones: ZONES.slice(0, 2), recovery: { replaceDisk: { id: 1, member: 2 } } });
    await uncordonAll();
    assert.equal(await zk.zoneOf(2), ZONES[0]);
    assert.deepEqual(await zk.voters(), upTo(3));
    await writer.assertIntact(zk.outputs.connectString, { elections: 2 });
  });

  it("shrinks from 3 to 1, and grows that disk with no restart", async () => {
    await given(3);
    await writer.stop();
    writer = await zk.startWriter(zk.addresses[0]);
    await resize(1, () => zk.up({ replicas: 1, storage: { ...STORAGE, size: "3Gi" } }), 1);
    assert.equal((await zk.claim(0)).status?.capacity?.storage, "3Gi");
    for (const stopped of writers) assert.deepEqual(await stopped.lostWrites(zk.outputs.connectString), []);
  });
});
