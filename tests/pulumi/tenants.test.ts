import assert from "node:assert/strict";
import type { History } from "../../cli/history";
import { Client } from "../support/client";
import { command } from "../support/commands";
import { failure } from "../support/shell";
import { Stack, unquoted } from "../support/stack";

const NO_AUTH = /NO_AUTH/;
const [OWN_PASSWORD, NEXT_OWN_PASSWORD] = ['my:"own"$(password)\\', "my-next-password"];

describe("Tenants", () => {
  const tenants = { app: {}, hbase: {}, hdfs: { copyFrom: ["/hadoop-ha/ns"] }, yarn: { copyFrom: ["/rmstore"] } };
  let ensemble: Stack, stranger: Client, lives: string[];
  let onOldPasswords: Record<"app" | "hdfs" | "yarn", Client>;

  const connect = (digest?: string) =>
    Client.connect(ensemble.outputs.connectString, { ...ensemble.clientOptions, digest, sessionTimeout: 60_000 });
  const as = (tenant: string) => connect(`${tenant}:${ensemble.outputs.tenants[tenant]?.password}`);
  const setSecret = (path: string, value: string) =>
    ensemble.pulumi("config", "set", "--secret", "--path", path, value);

  before(async () => {
    ensemble = await Stack.create("tenants", { replicas: 1 });
    await ensemble.up();
    lives = await ensemble.lives();
    stranger = await connect();
    for (const path of ["/app", "/app/old", "/hadoop-ha", "/hadoop-ha/ns", "/hadoop-ha/ns/crumb", "/rmstore"]) {
      await stranger.create(path, `was ${path}`);
    }
    await Promise.all(Array.from({ length: 500 }, (_, index) => stranger.create(`/rmstore/job-${index}`, `${index}`)));
    await stranger.create("/hadoop-ha/ns/lock", "", "EPHEMERAL");
  });

  afterEach("no member has restarted", async () => assert.deepEqual(await ensemble.lives(), lives));

  it("refuses to copy from a path that does not exist, so that a typo loses no state", async () => {
    const message = await failure(ensemble.up({ tenants: { yarn: { copyFrom: ["/rmstor"] } } }));
    assert.match(message, /tenants\.yarn\.copyFrom: \/rmstor does not exist/);
    assert.equal((await stranger.children("/")).includes("yarn"), false);
  });

  describe("in an ensemble that had none", () => {
    before(async () => {
      await setSecret("tenantPasswords.app", OWN_PASSWORD);
      await ensemble.up({ tenants });
      onOldPasswords = { app: await connect(`app:${OWN_PASSWORD}`), hdfs: await as("hdfs"), yarn: await as("yarn") };
    });

    it("copies an open ensemble's data in, without its ephemeral locks, and takes over a subtree that exists", async () => {
      const { app, hdfs, yarn } = onOldPasswords;
      assert.deepEqual(await hdfs.children("/hdfs/hadoop-ha/ns"), ["crumb"]);
      assert.equal(await hdfs.read("/hdfs/hadoop-ha/ns/crumb"), "was /hadoop-ha/ns/crumb");
      assert.equal((await yarn.children("/yarn/rmstore")).length, 500);
      assert.equal(await yarn.read("/yarn/rmstore/job-499"), "499");
      assert.equal(await app.read("/app/old"), "was /app/old");
    });

    it("puts each name and password in a Secret, and hands out no settings that lack one", async () => {
      const { tenants: access, hadoopConfig } = ensemble.outputs;
      const stored = await ensemble.kubectl(`get secret ${access.hdfs?.secretName} -o jsonpath={.data}`);
      assert.deepEqual(JSON.parse(stored), { username: btoa("hdfs"), password: btoa(access.hdfs?.password ?? "") });
      assert.equal(access.app?.password, OWN_PASSWORD);
      assert.deepEqual(Object.values(hadoopConfig).flatMap(Object.keys), []);
    });

    it("refuses a client with no password, a wrong one or another tenant's", async () => {
      const borrowed = await connect(`hdfs:${ensemble.outputs.tenants.yarn?.password}`);
      for (const client of [stranger, await connect("hdfs:wrong"), borrowed, onOldPasswords.yarn]) {
        for (const path of ["/hdfs/hadoop-ha/ns/crumb", "/app/old"]) {
          await assert.rejects(client.read(path), NO_AUTH);
          await assert.rejects(client.write(path, "mine"), NO_AUTH);
          await assert.rejects(client.remove(path), NO_AUTH);
        }
        await assert.rejects(client.children("/hdfs"), NO_AUTH);
        await assert.rejects(client.create("/hdfs/mine"), NO_AUTH);
      }
    });

    it("lets nobody create at the root or under /zookeeper, and anybody in an open tenant", async () => {
      for (const client of [stranger, onOldPasswords.hdfs]) {
        for (const path of ["/mine", "/zookeeper/mine", "/zookeeper/quota/mine", "/zookeeper/config/mine"]) {
          await assert.rejects(client.create(path), NO_AUTH);
        }
        await assert.rejects(client.remove("/hbase"), NO_AUTH);
      }
      assert.equal(await stranger.create("/hbase/hbase"), "/hbase/hbase");
    });

    it("refuses to undo to a moment before the logs, and names the earliest", async () => {
      const undo = { id: "early", tenant: "hdfs", to: unquoted("2020-01-02T03:04:05+01:00") };
      assert.match(
        await failure(ensemble.up({ recovery: { undo } })),
        /cannot show that moment exactly. The earliest moment that they can is 20\d\d-.*Nothing has changed/,
      );
      ensemble.config.recovery = undefined;
    });

    describe("whose passwords change", function () {
      this.bail(true);

      it("rotates a generated password and one's own, with both old and new working meanwhile", async () => {
        await setSecret("tenantPasswords.app", NEXT_OWN_PASSWORD);
        await setSecret("previousTenantPasswords.app", OWN_PASSWORD);
        const before = ensemble.outputs.tenants;
        await ensemble.up({ tenants: { ...tenants, hdfs: { passwordVersion: 2, acceptPrevious: true } } });
        for (const [name, path] of [
          ["hdfs", "/hdfs/hadoop-ha/ns/crumb"],
          ["app", "/app/old"],
        ] as const) {
          assert.notEqual(ensemble.outputs.tenants[name]?.password, before[name]?.password);
          await onOldPasswords[name].write(path, "by the old password");
          assert.equal(await (await as(name)).read(path), "by the old password");
          await onOldPasswords[name].createPrivate(`/${name}/late`, "made in the overlap");
        }
      });

      it("ends the overlap, also for znodes made during it", async () => {
        await ensemble.pulumi("config", "rm", "previousTenantPasswords");
        const { stdout } = await ensemble.up({ tenants: { app: {}, hdfs: { passwordVersion: 2 } } });
        assert.deepEqual([...new Set(stdout.match(/Job zookeeper-\w+/g))], ["Job zookeeper-converge"]);
        for (const name of ["hdfs", "app"] as const) {
          assert.equal(await (await as(name)).read(`/${name}/late`), "made in the overlap");
          await assert.rejects(onOldPasswords[name].read(`/${name}/late`), NO_AUTH);
          await assert.rejects(onOldPasswords[name].children(`/${name}`), NO_AUTH);
        }
        await assert.rejects(onOldPasswords.hdfs.read("/hdfs/hadoop-ha/ns/crumb"), NO_AUTH);
      });

      it("undoes to before a rotation, for the present password, and takes that undo back", async () => {
        const hdfs = await as("hdfs");
        const { bursts } = JSON.parse(await command(ensemble, "history", "/hdfs/late", "--json")) as History;
        assert.deepEqual(bursts[0]?.operations, { create: 1 });
        const { stdout } = await ensemble.up({
          recovery: { undo: { id: "early", tenant: "hdfs", to: bursts[0].before } },
        });
        assert.deepEqual(await hdfs.children("/hdfs"), ["hadoop-ha"]);
        await assert.rejects(onOldPasswords.hdfs.read("/hdfs/hadoop-ha/ns/crumb"), NO_AUTH);

        const [, to] =
          /The undo made 0 znodes, changed 0 and deleted 1. To take that back, undo to "(\w+)"/.exec(stdout) ?? [];
        assert.ok(to, stdout);
        // As a purge would.
        await ensemble.kubectl("exec zookeeper-0 -- bash -c", "rm /data/version-2/snapshot.*");
        await ensemble.up({ recovery: { undo: { id: "back", path: "/hdfs", to } } });
        assert.equal(await hdfs.read("/hdfs/late"), "made in the overlap");
      });
    });

    describe("that are removed", () => {
      it("lose their access and keep their data, and the root opens when the last one goes", async () => {
        await ensemble.pulumi("config", "rm", "tenantPasswords");
        const hdfs = await as("hdfs");
        await hdfs.create("/hdfs/with-the-open-acl", "kept");
        await ensemble.up({ tenants: undefined, recovery: undefined });
        for (const client of [hdfs, onOldPasswords.yarn, stranger]) {
          for (const path of ["/yarn/rmstore/job-7", "/hdfs/with-the-open-acl", "/hbase/hbase"]) {
            await assert.rejects(client.read(path), NO_AUTH);
            await assert.rejects(client.write(path, "mine"), NO_AUTH);
          }
        }
        assert.equal(await stranger.create("/mine"), "/mine");
      });

      it("have their data again when they are added again, under a new password", async () => {
        await ensemble.up({ tenants: { yarn: {}, hbase: {} } });
        assert.equal(await (await as("yarn")).read("/yarn/rmstore/job-7"), "7");
        await assert.rejects(onOldPasswords.yarn.read("/yarn/rmstore/job-7"), NO_AUTH);
        assert.deepEqual(await stranger.children("/hbase"), ["hbase"]);
      });
    });
  });
});
