import assert from "node:assert/strict";
import { chmodSync, existsSync, mkdirSync, readdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Job } from "kubernetes-types/batch/v1";
import type { Service } from "kubernetes-types/core/v1";
import { serverLine } from "../../components/common/contract/names";
import { WATCH_SECONDS } from "../../components/common/contract/repair";
import { Session } from "../../components/common/zookeeper/session";
import { repair, runSchedule, status } from "../support/commands";
import { Direct } from "../support/direct";
import { RARELY, ZONES } from "../support/ensemble";
import {
  damage,
  editRecord,
  followerWithGap,
  limitDisk,
  loseSnapshotUnnoticed,
  serverPid,
  whileStopped,
} from "../support/faults";
import { uncordonAll } from "../support/nodes";
import { apply, failure, kubectl, run, sandbox, until } from "../support/shell";
import type { Writer } from "../support/writer";

const NAMESPACE = "repair";
const LEAP_DAYS = 4 * 366;

describe("an ensemble with nobody running Pulumi", () => {
  let zk: Direct, writer: Writer, localNode: string;
  const assertIntact = async (elections = 0) => {
    await zk.untilReady();
    await writer.assertIntact(zk.outputs.connectString, { elections });
  };
  const setAside = async (ordinal: number) =>
    readdirSync(await zk.disk(ordinal)).filter((name) => name.startsWith("set-aside-"));
  const changed = (before: unknown[], after: unknown[]) =>
    after.flatMap((value, index) => (value === before[index] ? [] : index));

  /** Member 0 starts on a volume that only one of its zone's two nodes has. */
  async function provideLocalVolume() {
    localNode = await kubectl(
      `get nodes -l topology.kubernetes.io/zone=${ZONES[0]} -o jsonpath={.items[1].metadata.name}`,
    );
    const path = join(process.env.SANDBOX_VOLUMES!, "local");
    mkdirSync(path);
    const matchExpressions = [{ key: "kubernetes.io/hostname", operator: "In", values: [localNode] }];
    await apply({
      ...{ apiVersion: "v1", kind: "PersistentVolume", metadata: { name: "local" } },
      spec: {
        accessModes: ["ReadWriteOnce"],
        capacity: { storage: "1Gi" },
        storageClassName: `zookeeper.${NAMESPACE}.${ZONES[0]}`,
        local: { path },
        nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions }] } },
      },
    });
  }

  before(async () => {
    await provideLocalVolume();
    zk = new Direct(NAMESPACE, {
      repair: { ...RARELY, replaceLostDisksAfterMinutes: 60 },
      rollout: { timeoutSeconds: 40 },
      settings: { snapshotSizeFactor: -1 },
    });
    // The scheduler would as soon have a new volume made on the other node.
    await kubectl(`cordon -l topology.kubernetes.io/zone=${ZONES[0]},kubernetes.io/hostname!=${localNode}`);
    await zk.up();
    await uncordonAll();
    writer = await zk.startWriter(undefined, { sessionTimeout: 60_000 });
  });

  it("is left untouched while it is healthy", async () => {
    const versions = () =>
      zk.kubectl("get configmaps,pvc,statefulsets -o jsonpath={.items[*].metadata.resourceVersion}");
    await until("the controller's count", () =>
      zk.kubectl("wait sts/zookeeper --for=jsonpath={.status.availableReplicas}=3"),
    );
    const before = [await versions(), await zk.lives()];
    await runSchedule(zk, "zookeeper-repair", LEAP_DAYS);
    assert.deepEqual([await versions(), await zk.lives(), await zk.steps("Repair")], [...before, []]);
  });

  it("replaces a volume whose node was deleted, but only after the time that the config allows", async () => {
    const uids = await zk.uids();
    assert.equal((await zk.pod(0)).spec?.nodeName, localNode);
    await sandbox("cut", localNode);
    await kubectl(`delete node ${localNode}`);
    // What the garbage collector does within a minute.
    await zk.kubectl("delete pod zookeeper-0 --force");
    await until("its next pod", () => zk.pod(0));
    assert.match(
      await failure(repair(zk)),
      /The volume of zookeeper-0 is lost. It is replaced if that lasts 60 minutes/,
    );
    assert.deepEqual(await zk.uids(), uids);
    assert.match((await status(zk)).output, /Its last run failed:[^]*zookeeper-0 cannot be scheduled/);
    await editRecord(zk, ({ lostSince = {} }) => ({
      lostSince: Object.fromEntries(Object.entries(lostSince).map(([claim, time]) => [claim, time - 3600])),
    }));
    assert.match(await repair(zk), /Deleting zookeeper-0's PVC[^]*zookeeper-0 is repaired/);
    assert.deepEqual(changed(uids, await zk.uids()), [1]);
    await assertIntact(1);
  });

  it("gets a new claim for one that was deleted, and says so", async () => {
    const { ordinal } = await zk.leader();
    const [uids, lives] = [await zk.uids(), await zk.lives()];
    await zk.kubectl(`delete pvc zookeeper-data-zookeeper-${ordinal} --wait=false`);
    await repair(zk);
    assert.deepEqual([changed(uids, await zk.uids()), changed(lives, await zk.lives())], [[ordinal + 1], [ordinal]]);
    assert.equal(await zk.zoneOf(ordinal), ZONES[ordinal]);
    assert.equal((await zk.claim(ordinal)).metadata?.ownerReferences?.length, 2);
    await assertIntact(1);
    assert.equal((await zk.steps("Repair")).at(-1), `zookeeper-${ordinal} is repaired`);
    assert.match(
      (await status(zk)).output,
      new RegExp(`Repair: on[^]* ago, repaired zookeeper-${ordinal}: its PVC was deleted`),
    );
    const job = (await zk.list<Job>("jobs -l app.kubernetes.io/component=repair")).findLast(({ metadata }) =>
      metadata?.name?.startsWith("repair-"),
    );
    assert.ok(job!.spec!.activeDeadlineSeconds! > WATCH_SECONDS, "the alert would not fire");
  });

  it("gives back a vote", async () => {
    const [[ordinal], leader] = [await zk.followers(), await zk.leader()];
    const session = new Session({
      host: (await zk.pod(leader.ordinal)).status!.podIP!,
      port: 2181,
      login: zk.outputs.login,
    });
    await session.logIn("super", atob(await zk.kubectl("get secret zookeeper-admin -o jsonpath={.data.password}")));
    const id = { name: "zookeeper", namespace: NAMESPACE, clusterDomain: "cluster.local" };
    await session.reconfig(
      [0, 1, 2].flatMap((other) => (other === ordinal ? [] : serverLine(id, other))),
      -1n,
    );
    await session.close();
    assert.match(await repair(zk), new RegExp(`Making zookeeper-${ordinal} a voter`));
    assert.deepEqual(await zk.voters(), [0, 1, 2]);
    await assertIntact();
  });

  it("syncs a member afresh that differs, and keeps its old data", async () => {
    const ordinal = await followerWithGap(zk, writer);
    await whileStopped(zk, ordinal, loseSnapshotUnnoticed);
    await zk.untilReady();
    assert.match(await repair(zk), new RegExp(`Repairing zookeeper-${ordinal}: it holds other data`));
    assert.equal((await setAside(ordinal)).length, 1);
    await assertIntact();
  });

  it("mends a damaged log and a damaged snapshot, and then backs off until an update, which mends it", async () => {
    await zk.reconcile();
    const [ordinal] = await zk.followers();
    const before = (await setAside(ordinal)).length;
    for (const kind of ["log", "snapshot"] as const) {
      // So that the newest log is one that it has to read.
      await writer.nextWrite();
      await whileStopped(zk, ordinal, (disk) => damage(disk, kind));
      assert.match(await repair(zk), new RegExp(`Repairing zookeeper-${ordinal}: it cannot load its data`));
      await assertIntact();
    }
    await whileStopped(zk, ordinal, (disk) => damage(disk, "snapshot"));
    assert.match(await failure(repair(zk)), /has had 2 repairs in a day, so the next waits 1\d minutes/);
    assert.equal((await setAside(ordinal)).length, before + 2);
    const uids = await zk.uids();
    await zk.reconcile();
    assert.deepEqual([await zk.uids(), (await setAside(ordinal)).length], [uids, before + 3]);
    await assertIntact();
  });

  it("restarts a member that runs and never rejoins", async () => {
    const [[ordinal], leader] = [await zk.followers(), await zk.leader()];
    const { clusterIP } = (await zk.get<Service>(`service zookeeper-${leader.ordinal}`)).spec!;
    // The route lasts as long as the pod.
    await run("nsenter", ["--net", `--target=${serverPid(zk, ordinal)}`, "ip", "route", "add", "prohibit", clusterIP!]);
    await until("it to lose the leader", async () => !(await zk.ask(ordinal, "srvr")).includes("Mode:"));
    assert.match(await repair(zk), new RegExp(`Repairing zookeeper-${ordinal}: it does not rejoin`));
    await assertIntact();
  });

  it("clears old set-aside data from a disk that is filling, and says so", async () => {
    const [ordinal] = await zk.followers();
    const disk = await zk.disk(ordinal);
    for (const name of await setAside(ordinal)) rmSync(join(disk, name), { recursive: true });
    await limitDisk(zk, ordinal, "200m");
    const put = (name: string, mebibytes: number, days: number, mode = 0o777) => {
      const [folder, time] = [join(disk, name), Date.now() / 1000 - days * 86_400];
      mkdirSync(folder);
      chmodSync(folder, mode);
      writeFileSync(join(folder, "data"), Buffer.alloc(mebibytes * 2 ** 20));
      utimesSync(folder, time, time);
    };
    put("set-aside-adopted", 0, 3, 0o755);
    put("set-aside-old", 20, 2);
    put("set-aside-new", 126, 0);
    await until("the old folder to go", () => !existsSync(join(disk, "set-aside-old")));
    await assertIntact();
    assert.match(
      (await status(zk)).output,
      new RegExp(`zookeeper-${ordinal} deleted set-aside-old: its disk was 7\\d% full`),
    );
    assert.deepEqual(await setAside(ordinal), ["set-aside-adopted", "set-aside-new"]);
  });
});
