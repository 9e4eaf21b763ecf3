import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Client, withClient } from "../support/client";
import { backups, status, takeBackup } from "../support/commands";
import { Direct } from "../support/direct";
import { CHART, deployHandWritten } from "../support/hand-written";
import { startOldestEnsemble } from "../support/oldest-zookeeper";
import { apply, failure, kubectl, until } from "../support/shell";
import { Writer } from "../support/writer";

const OLD = "recovery-old";
const OLD_HOSTS = [0, 1, 2].map((ordinal) => `zookeeper-${ordinal}.zookeeper.${OLD}.svc.cluster.local`);
const TENANTS = { yarn: { copyFrom: ["/rmstore"] } };
const OWNER = { digest: "owner:secret" };

describe("data that moves in, loses most of its disks, and outlives its stack", () => {
  let first: Direct;
  let second: Direct;
  let writer: Writer;
  let source: string;
  let backup: string;

  const asOwner = <T>(ensemble: Direct, work: (client: Client) => Promise<T>) => ensemble.withClient(work, OWNER);

  async function assertNothingMissing(ensemble: Direct) {
    for (const member of ensemble.addresses)
      assert.deepEqual(await writer.lostWrites(member, ensemble.clientOptions), []);
    assert.equal(await asOwner(ensemble, (client) => client.read("/private")), "for the owner");
    const stranger = ensemble.withClient((client) => client.read("/private"));
    assert.match(await failure(stranger), /NO_AUTH/);
    // Each stack makes up a password of its own.
    const yarn = { digest: `yarn:${ensemble.outputs.tenants.yarn?.password}` };
    const state = await ensemble.withClient((client) => client.read("/yarn/rmstore"), yarn);
    assert.equal(state, "applications");
  }

  before(async () => {
    first = new Direct("recovery", { backup: { beforeUpdates: false } });
    second = new Direct("recovery-new", {
      replicas: 1,
      tenants: TENANTS,
      createNamespace: false,
      backup: { storage: { existingClaim: "mine" } },
    });
    source = (await Promise.all([deployHandWritten(OLD), first.up()]))[0].join();
    await withClient(source, OWNER, (client) => client.createPrivate("/private", "for the owner"));
    await withClient(source, {}, (client) => client.create("/rmstore", "applications"));
    writer = await Writer.start(source);
    await until("some writes", () => writer.acknowledged.length > 20);
    await writer.stop();

    const servers = Object.fromEntries(OLD_HOSTS.map((host, ordinal) => [ordinal + 1, `${host}:2888:3888`]));
    await first.up({ recovery: { fromEnsemble: { id: "move", servers } }, tenants: TENANTS });
    await asOwner(first, (client) => client.create("/private/after-the-move"));
  });

  it("has moved in from a hand-written ensemble, which it leaves as it was", async () => {
    await assertNothingMissing(first);
    assert.deepEqual(await first.voters(), [0, 1, 2]);
    const copy = withClient(source, OWNER, (client) => client.read("/private/after-the-move"));
    assert.match(await failure(copy), /NO_NODE/);
    assert.deepEqual(await writer.lostWrites(source), []);
    await kubectl(`delete namespace ${OLD} --wait=false`);
  });

  it("refuses to rebuild from a member while a quorum serves", async () => {
    const lives = await first.lives();
    const order = { recovery: { fromMember: { id: "rebuild", member: 2 } } };
    assert.match(await failure(first.up(order)), /recovery.fromMember: a quorum is serving/);
    assert.deepEqual(await first.lives(), lives);
    first.config.recovery = undefined;
  });

  describe("with one disk left", function () {
    this.bail(true);

    it("forms no empty ensemble when two of three disks are wiped, and names the recovery to run", async () => {
      for (const disk of [await first.disk(0), await first.disk(1)]) {
        for (const entry of readdirSync(disk)) rmSync(join(disk, entry), { recursive: true });
      }
      await first.deletePods(0, 1);
      const [message, noBackup] = await Promise.all([failure(first.reconcile()), failure(takeBackup(first))]);
      assert.match(noBackup, /Could not copy the data: no leader can be reached/);
      assert.match(message, /Blank disks, which cannot vote: zookeeper-0, zookeeper-1/);
      assert.match(
        message,
        /zookeeper-2 \(zxid \w+\) holds the newest intact data.*recovery.fromMember: \{id: <new id>, member: 2\}/s,
      );
      assert.match(message, /Writes that it had not received are then lost.*runbook.md#no-quorum/s);
      const { output, exitCode } = await status(first);
      assert.deepEqual([exitCode, output.match(/ looking /g)?.length], [1, 3], output);
      assert.match(output, /State: no quorum/);
    });

    it("is rebuilt from the surviving member", async () => {
      await first.up({ recovery: { fromMember: { id: "survivor", member: 2 } } });
      assert.deepEqual(await first.voters(), [0, 1, 2]);
      await assertNothingMissing(first);
      assert.equal(await asOwner(first, (client) => client.read("/private/after-the-move")), "");
    });
  });

  describe("in a new stack", function () {
    this.bail(true);

    it("is backed up to a volume that has grown, and copied out of the cluster", async () => {
      await first.up({ backup: { beforeUpdates: false, storage: { size: "2Gi" } } });
      backup = await takeBackup(first);
      assert.equal(await first.kubectl("get pvc zookeeper-backup -o jsonpath={.status.capacity.storage}"), "2Gi");
      await backups(first, "export", backup, join(second.folder, "copy"));
      await kubectl("delete namespace recovery --wait=false");
    });

    it("starts no empty ensemble in a new stack whose backup is missing", async () => {
      await kubectl("create namespace recovery-new");
      await apply({
        apiVersion: "v1",
        kind: "PersistentVolumeClaim",
        metadata: { name: "mine", namespace: second.namespace },
        spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
      });
      const message = await failure(second.up({ recovery: { restore: { id: "back", backup: "latest" } } }));
      assert.match(message, /There is no backup "latest". The volume holds: nothing/);
      assert.equal((await status(second)).exitCode, 1);
    });

    it("is restored there, at another size, once the backup is copied in", async () => {
      await backups(second, "import", "copy");
      assert.match(await backups(second, "list"), new RegExp(`^${backup} .* 3\\.9\\.6$`, "m"));
      await second.up();
      await assertNothingMissing(second);
    });

    it("is not touched by an order for a backup that does not exist", async () => {
      await asOwner(second, (client) => client.create("/private/after-the-restore"));
      const lives = await second.lives();
      const message = await failure(second.up({ recovery: { restore: { id: "typo", backup: "yesterday" } } }));
      assert.match(message, new RegExp(`There is no backup "yesterday". The volume holds: ${backup} `));
      assert.deepEqual(await second.lives(), lives);
    });

    it("does not run an order twice, even when it comes back after a refresh and the loss of the record", async () => {
      const lives = await second.lives();
      await second.kubectl("delete configmap zookeeper-record");
      await second.up({ recovery: { restore: { id: "back", backup: "latest" } } }, { refresh: true });
      assert.equal(await asOwner(second, (client) => client.read("/private/after-the-restore")), "");
      assert.deepEqual(await second.lives(), lives);
    });
  });
});

describe("an ensemble whose ids start at 0, as those of CloudPirates' chart do", () => {
  it("is copied by recovery.fromEnsemble", async () => {
    const fromZero = (text: string) =>
      text.replace("##*-} + 1", "##*-}").replace(/server\.(\d)=/g, (_, id: string) => `server.${Number(id) - 1}=`);
    const addresses = await deployHandWritten("from-zero", CHART, {}, fromZero);
    await withClient(addresses.join(), {}, (client) => client.create("/kept", "data"));
    const servers = Object.fromEntries(addresses.map((address, id) => [id, address.replace(":2181", ":2888:3888")]));
    const zk = new Direct("copy", { replicas: 1, recovery: { fromEnsemble: { id: "move-in", servers } } });
    await zk.up();
    assert.equal(await zk.withClient((client) => client.read("/kept")), "data");
  });
});

describe("an ensemble of ZooKeeper 3.4.6 outside the cluster, as an old Hadoop distribution has", () => {
  it("is copied by recovery.fromEnsemble, with its ACLs and sequence counters", async () => {
    const enqueue = (client: Client) => client.create("/queue/item-", "", "PERSISTENT_SEQUENTIAL");
    const { connectString, servers, stop } = await startOldestEnsemble();
    const writer = await Writer.start(connectString);
    await withClient(connectString, OWNER, async (client) => {
      await client.createPrivate("/private", "for the owner");
      await client.create("/queue");
      await client.remove(await enqueue(client));
    });
    await writer.stop();

    const zk = new Direct("oldest", { replicas: 1, recovery: { fromEnsemble: { id: "move-in", servers } } });
    await zk.up().finally(stop);
    assert.deepEqual(await writer.lostWrites(zk.outputs.connectString, zk.clientOptions), []);
    assert.equal(await zk.withClient((client) => client.read("/private"), OWNER), "for the owner");
    assert.match(await failure(zk.withClient((client) => client.read("/private"))), /NO_AUTH/);
    assert.equal(await zk.withClient(enqueue), "/queue/item-0000000001");
  });
});
