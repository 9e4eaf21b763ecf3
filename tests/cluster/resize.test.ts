import assert from "node:assert/strict";
import { Ensemble, STORAGE, ZONES } from "../support/ensemble";
import { cordon, uncordonAll } from "../support/nodes";
import { failure, until } from "../support/shell";
import type { Writer } from "../support/writer";

const upTo = (count: number) => [...Array(count).keys()];

describe("resizing, disks and drift, under a client that writes throughout", () => {
  let zk: Ensemble, writer: Writer, firstWriter: Writer;

  async function resize(replicas: number, update: () => Promise<unknown> = () => zk.up({ replicas }), elections = 0) {
    const staying = Math.min(replicas, zk.addresses.length);
    const lives = (await zk.lives()).slice(0, staying);
    await update();
    assert.deepEqual((await zk.lives()).slice(0, staying), lives);
    assert.deepEqual(await zk.voters(), upTo(replicas));
    await until("one claim for each member", async () => (await zk.uids()).length === 1 + replicas);
    await writer.assertIntact(zk.outputs.connectString, { elections });
  }

  before(async () => {
    zk = await Ensemble.create("resize", { replicas: 1, placement: { allowSharedHosts: true } });
    await zk.up();
    writer = firstWriter = await zk.startWriter();
  });

  it("grows from 1 to 3", async () => {
    await resize(3);
    // A client that knows one member stops for as long as that takes to restart.
    await writer.stop();
    writer = await zk.startWriter();
  });

  it("grows from 3 to 5, each member in its zone, though the steward is killed on the way", async () => {
    await resize(5, async () => {
      // The soak keeps it from finishing first.
      const update = failure(zk.up({ replicas: 5, rollout: { minReadySeconds: 600 } }));
      await until("the first joiner's vote", async () => (await zk.voters()).includes(3));
      await zk.kubectl("delete pod -l app.kubernetes.io/component=steward --field-selector status.phase=Running");
      await update;
      await zk.up({ rollout: undefined });
    });
    assert.deepEqual(await Promise.all(upTo(5).map((ordinal) => zk.zoneOf(ordinal))), [...ZONES, ZONES[0], ZONES[1]]);
  });

  it("shrinks from 5 to 3, and a leaving leader hands over first", async () => {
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

  it("grows from 3 to 9, and returning members catch up", () => resize(9));

  it("shrinks from 9 to 3 together with a change of template, and grows the disks in place", async () => {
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

  it("refuses a smaller disk and a moved member in preview, with the way forward", async () => {
    const error = await failure(zk.preview({ storage: STORAGE, zones: [ZONES[1], ZONES[0], ZONES[2]] }));
    assert.match(error, /storage.size: 1Gi is smaller than the current 2Gi/);
    assert.match(
      error,
      /zones: member 0 would move to us-west-2b, but its disk is in us-west-2a.*replaceDisk: \{id: <new id>, member: 0\}/,
    );
  });

  it("refuses a move and a new name or namespace even when preview is skipped", async () => {
    const [config, lives, uids] = [zk.config, await zk.lives(), await zk.uids()];
    assert.match(await failure(zk.up({ zones: ZONES.slice(0, 2) })), /zones: member 2 would move to us-west-2a/);
    const error = await failure(
      zk.up({ zones: ZONES, name: "other", namespace: "elsewhere", clusterDomain: "new.local" }),
    );
    assert.match(
      error,
      /name: other would replace[^]*namespace: elsewhere would replace[^]*clusterDomain: new.local would replace/,
    );
    zk.config = config;
    assert.deepEqual([await zk.lives(), await zk.uids()], [lives, uids]);
  });

  it("moves a member whose zone is gone for good to a fresh disk in another", async () => {
    await cordon(ZONES[2]!);
    await zk.deletePods(2);
    await zk.up({ zones: ZONES.slice(0, 2), recovery: { replaceDisk: { id: 1, member: 2 } } });
    await uncordonAll();
    assert.equal(await zk.zoneOf(2), ZONES[0]);
    assert.deepEqual(await zk.voters(), upTo(3));
    await writer.assertIntact(zk.outputs.connectString, { elections: 2 });
  });

  it("heals objects that were scaled, edited and deleted with kubectl", async () => {
    await zk.kubectl("scale statefulset zookeeper --replicas=4");
    await zk.kubectl("set image statefulset/zookeeper zookeeper=zookeeper:no-such-tag");
    await zk.kubectl("patch pdb zookeeper-pdb -p", '{"spec": {"maxUnavailable": 3}}');
    await zk.kubectl("delete configmap/zookeeper-record secret/zookeeper-admin role/zookeeper-steward");
    await zk.kubectl(`delete service zookeeper zookeeper-external zookeeper-${(await zk.leader()).ordinal}`);
    await resize(3, () => zk.up({}, { refresh: true }), 1);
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

  it("shrinks from 3 to 1, and grows that disk with no restart", async () => {
    await writer.stop();
    const earlier = [firstWriter, writer];
    writer = await zk.startWriter(zk.addresses[0]);
    await resize(1, () => zk.up({ replicas: 1, storage: { ...STORAGE, size: "3Gi" } }), 1);
    assert.equal((await zk.claim(0)).status?.capacity?.storage, "3Gi");
    for (const stopped of earlier) assert.deepEqual(await stopped.lostWrites(zk.outputs.connectString), []);
  });
});
