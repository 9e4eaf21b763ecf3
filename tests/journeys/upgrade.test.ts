import assert from "node:assert/strict";
import type { Secret } from "kubernetes-types/core/v1";
import { withClient } from "../support/client";
import { command, listBackups, repair, takeBackup, takeBackupWithNpm } from "../support/commands";
import { damage, whileStopped } from "../support/faults";
import { assertPeerPortsShut, leaderGreetsStranger } from "../support/peer-port";
import { Authority, putTlsSecret } from "../support/pki";
import { checkOut, FIRST_RELEASE, SECOND_RELEASE } from "../support/release";
import { failure, kubectl } from "../support/shell";
import { Stack, unquoted } from "../support/stack";
import type { Writer } from "../support/writer";

/** What no upgrade may change. The outputs name the nodes that the members are on, which it may. */
async function lasting(zk: Stack) {
  const secrets = (await zk.list<Secret>("secrets zookeeper-admin zookeeper-tenant-hdfs")).map(({ data }) => data);
  const isNew = (key: string) => ["login", "username", "hadoop.security.sensitive-config-keys"].includes(key);
  const all = { uids: await zk.uids(), outputs: zk.outputs, secrets };
  return JSON.stringify(all, (key, value: unknown) => (isNew(key) ? undefined : value)).replace(
    /10\.77\.0\.\d+/g,
    "node",
  );
}

const THREE_ROLLS = "rolling restart of 3 members, three times, to make the members log in to each other";
const NEW_QUOTA =
  "the default `quota` of a tenant becomes 111000 znodes and 48Mi of data, though a tenant that holds more keeps room to write";
const STAYS_OPEN = "OPENING by `allowAnonymous` of the client port to clients that do not log in";

describe("an upgrade from the first release, with tenants, TLS, a backup and orders that have run", function () {
  this.bail(true);
  let zk: Stack, writer: Writer, backup: string;

  const hdfs = () => zk.outputs.tenants.hdfs!;
  const asHdfs = () => ({ ...zk.clientOptions, digest: `hdfs:${hdfs().password}` });
  const dated = (spell: (text: string) => string) => ({
    recovery: { restore: { id: spell("2026-01-02"), backup }, replaceDisk: { id: spell("2026-01-03"), member: 1 } },
    rollout: { restartedAt: spell("2026-01-02T03:04:05+02:00") },
  });

  before(async () => {
    await kubectl("create namespace upgrade");
    const pair = await (await Authority.create()).issue(["*.upgrade.svc.cluster.local"]);
    await putTlsSecret("upgrade", "tls", pair);
    zk = await Stack.create("upgrade", {
      createNamespace: false,
      repair: undefined,
      tenants: { hdfs: {} },
      tls: { secretName: "tls", requireClientCertificate: true },
      backup: { keep: 5 },
      rollout: dated(unquoted).rollout,
    });
    zk.clientOptions.tls = pair;
    const release = await checkOut(FIRST_RELEASE);
    zk.useProgram(release);
    await zk.up();
    await withClient(hdfs().connectString, asHdfs(), (client) => client.createPrivate("/early", "in the backup"));
    backup = await takeBackupWithNpm(zk, release);
    await zk.up(dated(unquoted));
    writer = await zk.startWriter(hdfs().connectString, { ...asHdfs(), login: undefined });
  });

  // Its pods would slow the next ensemble down.
  after(() => kubectl("delete namespace upgrade --wait=false"));

  it("is what this release's command asks for, where it would start a pod", async () => {
    for (const attempt of [() => takeBackup(zk), () => listBackups(zk), () => command(zk, "top")])
      assert.match(await failure(attempt()), /An earlier release deployed zookeeper.*Upgrade the stack first/);
  });

  it("keeps the claims, the StatefulSet, the NodePort, the passwords and every write, and runs no order again", async () => {
    const before = await lasting(zk);
    assert.match(await zk.ask(0, "srvr"), /version: 3\.9\.5/);
    zk.useProgram();
    zk.config.allowAnonymous = true;
    const { stdout } = await zk.preview();
    assert.match(
      [...new Set(stdout.match(/Effect: .*/g))].join("\n"),
      new RegExp(
        `^Effect: a backup first; ${THREE_ROLLS}, because .image., [^;\\n]* changed; ${NEW_QUOTA}; ${STAYS_OPEN}$`,
      ),
    );
    await zk.up();
    assert.equal(await lasting(zk), before);
    assert.match(await zk.ask(0, "srvr"), /version: 3\.9\.6/);
    await writer.assertIntact(hdfs().connectString, { elections: 3 });
    await assertPeerPortsShut(zk);
  });

  it("changes nothing when a formatter puts the dates in quotes", async () => {
    const { stdout, changeSummary } = await zk.preview(dated(String));
    assert.doesNotMatch(stdout, /Effect/);
    assert.deepEqual(Object.keys(changeSummary), ["same"]);
  });

  it("refuses in preview another order under an id that the first release ran, even after that has left the config", async () => {
    await zk.up({ recovery: undefined });
    const message = await failure(zk.preview({ recovery: { restore: { id: "2026-01-02", backup: "latest" } } }));
    assert.match(message, /recovery\.restore\.id: 2026-01-02 has run already, for a different request/);
    assert.doesNotMatch((await zk.preview(dated(String))).stdout, /Effect/);
  });

  it("restores the first release's backup", async () => {
    assert.equal((await listBackups(zk)).find(({ name }) => name === backup)?.zookeeperVersion, "3.9.5");
    await writer.stop();
    await zk.up({ recovery: { restore: { id: "after-the-upgrade", backup } } });
    await withClient(hdfs().connectString, asHdfs(), async (client) => {
      assert.deepEqual([await client.children("/"), await client.read("/early")], [["early"], "in the backup"]);
    });
  });
});

describe("an upgrade from the second release, with a tenant, a backup, an undo that has run and a repaired member", function () {
  this.bail(true);
  let zk: Stack, writer: Writer, backup: string;

  const hdfs = () => zk.outputs.tenants.hdfs!;
  const asHdfs = () => ({ ...zk.clientOptions, digest: `hdfs:${hdfs().password}` });
  const children = () => withClient(hdfs().connectString, asHdfs(), (client) => client.children("/"));

  before(async () => {
    zk = await Stack.create("second", { tenants: { hdfs: {}, hbase: {} }, backup: { keep: 5 } });
    zk.useProgram(await checkOut(SECOND_RELEASE));
    await zk.up();
    await withClient(hdfs().connectString, asHdfs(), (client) => client.createPrivate("/early", "in the backup"));
    backup = await takeBackup(zk);
    await zk.up({ recovery: { undo: { id: "before-the-upgrade", tenant: "hdfs", to: backup } } });
    const [ordinal] = await zk.followers();
    await whileStopped(zk, ordinal, (disk) => damage(disk, "snapshot"));
    // These are the second release's words.
    assert.match(await repair(zk), /is mended/);
    await zk.untilReady();
    writer = await zk.startWriter(hdfs().connectString, { ...asHdfs(), login: undefined });
  });

  it("is refused until allowAnonymous is set, in preview and without it, and no member restarts", async () => {
    const lives = await zk.lives();
    zk.useProgram();
    for (const attempt of [() => zk.preview(), () => zk.up()])
      assert.match(await failure(attempt()), /allowAnonymous: is not set.*Set it to true.*Set it to false/);
    assert.deepEqual(await zk.lives(), lives);
    assert.equal(await leaderGreetsStranger(zk), true);
    await writer.assertIntact(hdfs().connectString);
  });

  it("keeps the claims, the StatefulSet, the NodePort, the passwords and every write, though it is killed half way", async () => {
    const [before, told] = [await lasting(zk), (await zk.steps()).length];
    zk.config.allowAnonymous = true;
    const { stdout } = await zk.preview();
    assert.deepEqual(
      [...new Set(stdout.match(/Effect: .*/g))],
      [
        `Effect: a backup first; ${THREE_ROLLS}, because \`settings.4lw.commands.whitelist\` and the component's release changed; ${NEW_QUOTA}; ${STAYS_OPEN}`,
      ],
    );
    const update = failure(zk.up());
    await zk.untilStep(/the stage "prefer" \(2 of 3\)/, told);
    await zk.killSteward();
    await update;
    await zk.up();
    assert.equal(await lasting(zk), before);
    await writer.assertIntact(hdfs().connectString, { elections: 3 });
    await assertPeerPortsShut(zk);
  });

  it("is closed when the key is removed, and restores the backup from when it was open", async () => {
    await writer.stop();
    await zk.up({ allowAnonymous: undefined, recovery: { restore: { id: "after-the-upgrade", backup } } });
    assert.deepEqual(await children(), ["early"]);
    assert.match(await failure(writer.lostWrites(hdfs().connectString)), /LOGIN_REQUIRED/);
  });
});
