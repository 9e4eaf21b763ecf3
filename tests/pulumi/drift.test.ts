import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { PersistentVolumeClaim } from "kubernetes-types/core/v1";
import { repair, takeBackup } from "../support/commands";
import { failsAtTheStop } from "../support/faults";
import { failure, kubectl, until } from "../support/shell";
import { Stack } from "../support/stack";
import type { Writer } from "../support/writer";

describe("a stack whose state has fallen behind the cluster", () => {
  let zk: Stack, writer: Writer;

  before(async () => {
    await kubectl("create namespace drift");
    zk = await Stack.create("drift", { createNamespace: false, backup: { beforeUpdates: false } });
  });
  beforeEach(async () => (writer = await zk.given()));

  it("shows no drift after a repair has replaced a claim", async () => {
    const [ordinal] = await zk.followers();
    await zk.kubectl(`delete pvc zookeeper-data-zookeeper-${ordinal} --wait=false`);
    assert.match(await repair(zk), new RegExp(`zookeeper-${ordinal} is repaired`));
    await zk.untilReady();
    assert.match(await zk.pulumi("preview", "--refresh", "--expect-no-changes"), /unchanged/);
  });

  it("heals objects that were scaled, edited and deleted with kubectl", async () => {
    const lives = await zk.lives();
    await zk.kubectl("scale statefulset zookeeper --replicas=4");
    await zk.kubectl("set image statefulset/zookeeper zookeeper=zookeeper:no-such-tag");
    await zk.kubectl("patch pdb zookeeper-pdb -p", '{"spec": {"maxUnavailable": 3}}');
    await zk.kubectl("delete configmap/zookeeper-record secret/zookeeper-admin role/zookeeper-steward");
    await zk.kubectl(`delete service zookeeper zookeeper-external zookeeper-${(await zk.leader()).ordinal}`);
    await zk.up({}, { refresh: true });
    assert.deepEqual([(await zk.lives()).slice(0, 3), await zk.voters()], [lives, [0, 1, 2]]);
    await until("one claim for each member", async () => (await zk.uids()).length === 4);
    await writer.assertIntact(zk.outputs.connectString, { elections: 1 });
    assert.equal(await zk.kubectl("get pdb zookeeper-pdb -o jsonpath={.spec.maxUnavailable}"), "1");
    assert.deepEqual(await writer.lostWrites(zk.outputs.externalConnectString), []);
  });

  it("brings back a deleted StatefulSet with its data, even under reclaimPolicy Delete", async () => {
    const claims = (await zk.uids()).slice(1);
    await zk.kubectl("delete statefulset zookeeper --cascade=foreground");
    await zk.up({}, { refresh: true });
    assert.deepEqual((await zk.uids()).slice(1), claims);
    await writer.assertRecovered(zk.outputs.connectString);
  });

  it("lets the newest steward win when a roll is cancelled and then reverted", async () => {
    const [lives, abort] = [await zk.lives(), new AbortController()];
    const restarted = async () => (await zk.lives()).filter((life) => !lives.includes(life)).length;
    // The soak keeps it from finishing first.
    const rollout = { restartedAt: "never-to-finish", minReadySeconds: 600 };
    const update = failure(zk.up({ rollout }, { signal: abort.signal }));
    await until("the first restart", restarted);
    abort.abort();
    await update;
    await zk.up({ rollout: undefined });
    assert.equal(await restarted(), 1);
    assert.doesNotMatch(await zk.kubectl("get pods -l app=zookeeper -o yaml"), /never-to-finish/);
    assert.ok((await zk.steps()).some((step) => /The newer Job .* has taken over/.test(step)));
    await writer.assertIntact(zk.outputs.connectString);
  });

  describe("in a restore", function () {
    this.bail(true);
    let backup: string;

    it("finishes it with a plain update, after the steward's Job was deleted and the update cancelled", async () => {
      await writer.client.create("/early");
      backup = await takeBackup(zk);
      await writer.client.create("/late");
      await failsAtTheStop(zk, { recovery: { restore: { id: "interrupted", backup } } }, async (abort) => {
        await zk.kubectl("delete jobs -l app.kubernetes.io/instance=zookeeper --cascade=foreground");
        abort.abort();
      });
      await zk.up();
      await until("the old session to expire", () => writer.client.expired);
      const children = await zk.withClient((client) => client.children("/"));
      assert.deepEqual([children.includes("early"), children.includes("late")], [true, false]);
    });

    it("leaves the backup volume behind when the stack is then destroyed", async () => {
      await writer.stop();
      await zk.automation.destroy();
      const { metadata, spec } = await zk.get<PersistentVolumeClaim>("pvc zookeeper-backup");
      assert.deepEqual([metadata?.deletionTimestamp, metadata?.ownerReferences], [undefined, undefined]);
      assert.ok(readdirSync(join(process.env.SANDBOX_VOLUMES!, spec!.volumeName!)).includes(backup));
    });
  });
});
