import assert from "node:assert/strict";
import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { status } from "../support/commands";
import { Direct } from "../support/direct";
import { isReady, ZONES } from "../support/ensemble";
import { cordon, uncordonAll } from "../support/nodes";
import { apply, failure, kubectl, sandbox, until } from "../support/shell";
import type { Writer } from "../support/writer";

describe("an ensemble under faults, in a namespace that enforces the restricted level", () => {
  const zk = new Direct("faults", { createNamespace: false });
  let writer: Writer;
  const container = async (ordinal: number) => (await zk.pod(ordinal)).status!.containerStatuses![0]!;

  before(async () => {
    const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
    await apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: "faults", labels } });
  });
  beforeEach(async () => (writer = await zk.given()));

  it("starts on volumes with a root-owned lost+found", async () => {
    assert.equal(statSync(join(await zk.disk(0), "lost+found")).uid, 0);
    await writer.assertIntact(zk.outputs.connectString);
  });

  it("resyncs a member whose disk was wiped, with no update, and does not let it lead", async () => {
    const { ordinal } = await zk.leader();
    const disk = await zk.disk(ordinal);
    await cordon(ZONES[ordinal]!);
    await zk.deletePods(ordinal);
    for (const entry of readdirSync(disk)) rmSync(join(disk, entry), { recursive: true });
    await uncordonAll();
    await zk.untilReady();
    assert.notEqual((await zk.leader()).ordinal, ordinal);
    await writer.assertIntact(zk.outputs.connectString, { elections: 1 });
  });

  it("takes writes again when the leader's node is cut off, and then blocks a drain of another member", async () => {
    const { ordinal } = await zk.leader();
    const [other] = await zk.followers();
    const [cut, drained] = await Promise.all(
      [ordinal, other].map(async (member) => (await zk.pod(member)).spec!.nodeName!),
    );
    await sandbox("cut", cut!);
    try {
      await writer.nextWrite();
      await until("the cut member to turn unready", async () => !isReady(await zk.pod(ordinal)));
      await until(
        "the budget to be spent",
        async () => (await zk.kubectl("get pdb zookeeper-pdb -o jsonpath={.status.disruptionsAllowed}")) === "0",
      );
      assert.match(
        await failure(kubectl(`drain ${drained} --pod-selector=app=zookeeper --delete-emptydir-data --timeout=4s`)),
        /disruption budget/,
      );
    } finally {
      await sandbox("heal", cut!);
      await uncordonAll();
    }
    await zk.untilReady();
    await writer.assertIntact(zk.outputs.connectString, { elections: 1 });
  });

  describe("that loses a zone", function () {
    this.bail(true);

    it("keeps every write when all pods are deleted, and forms a quorum without member 0's zone", async () => {
      await cordon(ZONES[0]!);
      await zk.deletePods(0, 1, 2);
      await zk.untilReady([1, 2]);
      assert.equal((await zk.pod(0)).status?.phase, "Pending");
      await writer.assertRecovered(zk.addresses.slice(1).join());
    });

    it("stops no healthy member for a roll while one is down, and names that one", async () => {
      const lives = await zk.lives();
      const error = await failure(zk.up({ podLabels: { round: "2" } }));
      assert.match(error, /zookeeper-0 cannot be scheduled: .*unschedulable/);
      assert.deepEqual((await zk.lives()).slice(1), lives.slice(1));
    });

    it("forms a quorum with no restart when its members start while DNS is down", async () => {
      await sandbox("dns", "stop");
      try {
        await zk.deletePods(1, 2);
        await uncordonAll();
        await until("every member to miss DNS", async () => {
          const logs = await zk.kubectl("logs -l app=zookeeper");
          return logs.match(/Waiting for DNS/g)?.length === 3;
        });
      } finally {
        await sandbox("dns", "start");
      }
      await zk.untilReady();
      for (const ordinal of [0, 1, 2]) assert.equal((await container(ordinal)).restartCount, 0);
      await writer.assertRecovered(zk.outputs.connectString);
    });
  });

  describe("that loses disks", function () {
    this.bail(true);

    it("says why a member without snapshots crashes, and heals it with a fresh disk", async () => {
      const [ordinal] = await zk.followers();
      const folder = join(await zk.disk(ordinal), "version-2");
      for (const file of readdirSync(folder)) if (file.startsWith("snapshot.")) rmSync(join(folder, file));
      await zk.deletePods(ordinal);
      const cause = new RegExp(`zookeeper-${ordinal} cannot load its data.*replaceDisk.*runbook.md#a-member-crashes`);
      await until("status to name the cause", async () => cause.test((await status(zk)).output));
      await zk.up({ recovery: { replaceDisk: { id: "no-snapshots", member: ordinal } } });
      assert.deepEqual(await zk.voters(), [0, 1, 2]);
      await writer.assertIntact(zk.outputs.connectString);
    });

    it("replaces a claim that was deleted by hand, in its own zone, and runs no old order again", async () => {
      const { ordinal } = await zk.leader();
      const before = await zk.uids();
      await zk.kubectl(`delete pvc zookeeper-data-zookeeper-${ordinal} --wait=false`);
      await zk.reconcile();
      const changed = (await zk.uids()).map((uid, index) => uid !== before[index]);
      assert.deepEqual(changed, [false, ordinal === 0, ordinal === 1, ordinal === 2]);
      assert.equal(await zk.zoneOf(ordinal), ZONES[ordinal]);
      await writer.assertIntact(zk.outputs.connectString, { elections: 1 });
    });
  });
});
