import assert from "node:assert/strict";
import { readdirSync, rmSync, statfsSync } from "node:fs";
import { join } from "node:path";
import { MiB } from "../../components/common/values/quantity";
import { listBackups, repair, status, takeBackup } from "../support/commands";
import { Direct } from "../support/direct";
import { STORAGE, ZONES } from "../support/ensemble";
import {
  createMany,
  damage,
  editRecord,
  FIRST_LENGTH,
  followerWithGap,
  loseSnapshotUnnoticed,
  newestFile,
  whileStopped,
} from "../support/faults";
import { cordon, uncordonAll } from "../support/nodes";
import { failure, run, until } from "../support/shell";
import type { Writer } from "../support/writer";

describe("an ensemble with a damaged member", () => {
  // A leader then sends a snapshot, and never its log, to a member that is far behind.
  const zk = new Direct("damage", { backup: { beforeUpdates: false }, settings: { snapshotSizeFactor: -1 } });
  zk.writerOptions = { sessionTimeout: 60_000 };
  let writer: Writer;
  let round = 0;
  const container = async (ordinal: number) => (await zk.pod(ordinal)).status!.containerStatuses![0]!;
  const untilCrashed = (ordinal: number) => until("a crash", async () => (await container(ordinal)).restartCount > 0);
  const replace = (...members: number[]) => zk.up({ recovery: { replaceDisk: { id: `disk-${round++}`, members } } });

  beforeEach(async () => (writer = await zk.given()));

  it("names a member that differs, and neither deletes a good disk nor keeps a backup on its word", async () => {
    const ordinal = await followerWithGap(zk, writer);
    await whileStopped(zk, ordinal, loseSnapshotUnnoticed);
    await zk.untilReady();
    const [first, second] = [0, 1, 2].filter((other) => other !== ordinal) as [number, number];
    const { output, exitCode } = await status(zk);
    assert.match(output, new RegExp(`zookeeper-${ordinal} holds other data than the rest`));
    assert.equal(exitCode, 1);
    assert.ok(await takeBackup(zk), "the other two agree, and one of them leads");

    await makeLeader(ordinal, first, second);
    const backups = await listBackups(zk);
    assert.match(await failure(takeBackup(zk)), /most voters hold other data than the leader/);
    assert.deepEqual(await listBackups(zk), backups);
    assert.match((await status(zk)).output, new RegExp(`zookeeper-${ordinal} holds other data than the rest`));

    const told = (await zk.steps()).length;
    await replace(first, second);
    const steps = (await zk.steps()).slice(told).filter((step) => /^Repairing|is repaired$|^Deleting/.test(step));
    assert.match(
      steps.join("\n"),
      new RegExp(`^Repairing zookeeper-${ordinal}: it holds other.*\n.* is repaired\nDeleting`),
    );
    await writer.assertRecovered(zk.outputs.connectString);
  });

  it("is repaired by the repair after a failed update, in the pod and on the template that it has", async () => {
    const [ordinal] = await zk.followers();
    await whileStopped(zk, ordinal, (disk) => rmSync(newestFile(disk, "log")));
    await untilCrashed(ordinal);
    const { uid } = (await zk.pod(ordinal)).metadata!;
    // As an update that changed the template and then failed leaves things.
    await zk.kubectl(
      "patch statefulset zookeeper -p",
      '{"spec":{"template":{"metadata":{"labels":{"pending":"yes"}}}}}',
    );
    await editRecord(zk, () => ({ green: undefined }));
    assert.match(await repair(zk), new RegExp(`zookeeper-${ordinal} is repaired`));
    assert.equal((await zk.pod(ordinal)).metadata!.uid, uid);
    await zk.kubectl(
      "patch statefulset zookeeper -p",
      '{"spec":{"template":{"metadata":{"labels":{"pending":null}}}}}',
    );
    await writer.assertIntact(zk.outputs.connectString);
  });

  it("is repaired within a rolling restart, though its log looks as if it held a transaction that is too large", async () => {
    const lives = await zk.lives();
    await zk.up({ settings: { snapshotSizeFactor: -1, maxClientCnxns: 99 }, rollout: { canary: 1 } });
    const livesAtPause = await zk.lives();
    const ordinal = (await zk.followers()).find((follower) => livesAtPause[follower] === lives[follower])!;
    await writer.nextWrite();
    await whileStopped(zk, ordinal, (disk) => {
      damage(disk, "log", FIRST_LENGTH);
      // A full disk damages the end of a log, which the member's own check of its files does not cover.
      rmSync(join(disk, "inventory"));
    });
    await untilCrashed(ordinal);
    assert.match((await container(ordinal)).lastState!.terminated!.message!, /Unreasonable length/);
    const { stdout } = await zk.up({ rollout: undefined });
    assert.match(stdout, new RegExp(`zookeeper-${ordinal} is repaired`));
    await writer.assertRecovered(zk.outputs.connectString);
  });

  it("names the survivor of three whose other two have lost a log, and is rebuilt from it", async () => {
    const [survivor, damaged] = [(await zk.leader()).ordinal, await zk.followers()];
    for (const ordinal of damaged) {
      await whileStopped(zk, ordinal, (disk) => rmSync(newestFile(disk, "log")));
      await untilCrashed(ordinal);
    }
    await writer.stop();
    const advice = new RegExp(
      `zookeeper-${survivor} .*holds the newest intact data.*fromMember: \\{id: <new id>, member: ${survivor}\\}`,
    );
    await until("status to advise it", async () => advice.test((await status(zk)).output));
    for (const message of [await failure(repair(zk)), await failure(zk.reconcile())]) {
      assert.match(message, advice);
      assert.doesNotMatch(message, /replaceDisk|needs repair/);
    }
    await zk.up({ recovery: { fromMember: { id: "survivor", member: survivor } } });
    assert.deepEqual(await writer.lostWrites(zk.outputs.connectString), []);
    assert.ok(readdirSync(await zk.disk(damaged[0])).some((name) => name.startsWith("set-aside-")));
  });

  /** The member with the latest write wins an election. */
  async function makeLeader(ordinal: number, behind: number, absent: number) {
    await Promise.all([behind, absent].map((other) => cordon(ZONES[other]!)));
    await zk.deletePods(behind);
    await writer.nextWrite();
    await zk.deletePods(absent);
    await zk.kubectl(`uncordon -l topology.kubernetes.io/zone=${ZONES[behind]}`);
    await zk.untilReady([ordinal, behind]);
    await uncordonAll();
    await zk.untilReady();
    assert.equal((await zk.leader()).ordinal, ordinal);
  }

  describe("that gets a block disk", function () {
    this.bail(true);

    const storage = { ...STORAGE, parameters: { type: "block", expansion: "remount" } };
    let onBlockDisk: number;

    it("replaces a pod that is stuck on a node with a claim that never binds", async () => {
      const [ordinal] = await zk.followers();
      onBlockDisk = ordinal;
      const { nodeName } = (await zk.pod(ordinal)).spec!;
      const [pod, claim] = [`zookeeper-${ordinal}`, `zookeeper-data-zookeeper-${ordinal}`];
      await zk.kubectl(`delete pvc ${claim} --wait=false`);
      await zk.deletePods(ordinal);
      await until("the controller's own claim", async () => (await zk.claim(ordinal)).status?.phase === "Pending");
      // What the scheduler does if it still has the old claim in its cache.
      const binding = { apiVersion: "v1", kind: "Binding", metadata: { name: pod }, target: { name: nodeName } };
      await until("its pod", () => zk.pod(ordinal));
      await run("kubectl", ["-n", zk.namespace, "create", "-f", "-"], { input: JSON.stringify(binding) });
      await zk.reconcile({ storage, rollout: { reconciledAt: "stuck", timeoutSeconds: 60 } });
      await writer.assertIntact(zk.outputs.connectString);
    });

    it("names a full disk, and cures it by storage.size though its driver needs a new mount for that", async () => {
      const ordinal = onBlockDisk;
      const disk = await zk.disk(ordinal);
      const freeBytes = () => statfsSync(disk).bavail * statfsSync(disk).bsize;
      assert.ok(freeBytes() < 1024 * MiB, "the disk must have its own size");
      await run("fallocate", ["--length", String(freeBytes() - 2 * MiB), join(disk, "filler")]);
      await createMany(writer.client, "/last-straw-", 30, 100_000);
      const cause = new RegExp(
        `zookeeper-${ordinal} has a full disk.*storage\\.size.*runbook.md#a-disk-is-filling`,
        "s",
      );
      // It runs on without serving, and once restarted it crashes.
      const restart = () => zk.deletePods(ordinal).then(() => untilCrashed(ordinal));
      for (const fail of [() => until("it to turn unready", async () => !(await container(ordinal)).ready), restart]) {
        await fail();
        assert.match((await status(zk)).output, cause);
        assert.match(await failure(zk.reconcile()), cause);
      }
      const others = async () => (await zk.lives()).filter((_, other) => other !== ordinal);
      const before = [await zk.uids(), await others()];
      await zk.up({ storage: { ...storage, size: "2Gi" } });
      assert.ok(freeBytes() > 900 * MiB);
      assert.deepEqual([await zk.uids(), await others()], before);
      await writer.assertIntact(zk.outputs.connectString);
    });
  });
});
