import assert from "node:assert/strict";
import type { PersistentVolume } from "kubernetes-types/core/v1";
import { installCertificateKind, issueWhenAsked } from "../support/cert-manager";
import { Client, fourLetters, withClient } from "../support/client";
import { apartFromHostDisk, npmRun, takeBackupWithNpm } from "../support/commands";
import { ZONES } from "../support/ensemble";
import { installPrometheusKinds } from "../support/kinds";
import { Authority } from "../support/pki";
import { failure, kubectl, POD_FACING, ROOT, run, until } from "../support/shell";
import { committed, Stack } from "../support/stack";
import { KEYS, Store } from "../support/store";

describe("the committed dev and prod stacks, side by side", () => {
  let dev: Stack, prod: Stack, store: Store;
  const clusterScoped = () => kubectl("get storageclasses,priorityclasses,namespaces,persistentvolumes -o name");
  const asHdfs = () => {
    const { password, externalConnectString = "" } = prod.outputs.tenants.hdfs!;
    return { connectString: externalConnectString, options: { ...prod.clientOptions, digest: `hdfs:${password}` } };
  };

  before(async () => {
    const authority = await Authority.create();
    [store] = await Promise.all([Store.start(POD_FACING), installPrometheusKinds(), installCertificateKind()]);
    // As docs/install.md says, the namespace and the bucket's Secret are made first, and the bucket and hosts are edited.
    const { backup } = committed("prod") as { backup: { remote: { secretName: string } } };
    const { secretName } = backup.remote;
    await store.putSecret("hadoop", { ...KEYS, ...store.gateway.trust }, secretName);
    const remote = { ...backup.remote, url: store.remote("prod").url, endpoint: store.gateway.endpoint };
    dev = await Stack.create("dev", {}, committed("dev"));
    const hosts = [await kubectl("get node node-1 -o jsonpath={.status.addresses[0].address}")];
    prod = await Stack.create("prod", { backup: { ...backup, remote }, external: { hosts } }, committed("prod"));
    prod.clientOptions.tls = { ca: authority.cert };
    await Promise.all([
      dev.up(),
      prod.up(),
      issueWhenAsked(authority, "hadoop", "zookeeper-0.hadoop.svc.cluster.local"),
    ]);
  });

  after(() => store.stop());

  it("take writes through their NodePorts, and keep them apart", async () => {
    const { connectString, options } = asHdfs();
    await withClient(connectString, options, (client) => client.create("/where", "prod"));
    await withClient(dev.outputs.externalConnectString, dev.clientOptions, async (client) => {
      await client.create("/where", "dev");
      assert.deepEqual((await client.children("/")).sort(), ["where", "zookeeper"]);
    });
    assert.equal(await withClient(connectString, options, (client) => client.read("/where")), "prod");
  });

  it("refuse a client without their login, and the other stack's", async () => {
    for (const [{ outputs, clientOptions }, other] of [
      [dev, prod],
      [prod, dev],
    ] as const) {
      const list = (options: object) =>
        withClient(outputs.externalConnectString, { ...options, tls: clientOptions.tls }, (client) =>
          client.children("/"),
        );
      assert.match(await failure(list({})), /LOGIN_REQUIRED/);
      assert.match(await failure(list(other.clientOptions)), /LOGIN_REFUSED/);
    }
  });

  it("answer no prod client in plain text, and log who wrote", async () => {
    const [address = ""] = prod.outputs.externalConnectString.split(",");
    assert.equal(await fourLetters(address, "ruok", prod.clientOptions.tls), "imok");
    assert.notEqual(await fourLetters(address, "ruok").catch(() => ""), "imok");
    assert.match(
      await prod.kubectl("logs -l app=zookeeper --tail=-1"),
      /user=.*hdfs.*operation=create\s+znode=\/hdfs\/where/,
    );
  });

  it("pass the check that npm start ends with", async () => {
    const args = ["-r", "tsx/cjs", "sandbox/try-znode.ts", dev.outputs.externalConnectString];
    const printed = await run("node", args, { cwd: ROOT, input: JSON.stringify(dev.outputs.login) });
    assert.match(printed, /^Logged in as client-v1. Wrote .*\nA client without the login was refused.$/);
  });

  it("pin each prod member and its volume to its own zone", async () => {
    assert.deepEqual(
      prod.outputs.members.map(({ zone }) => zone),
      ZONES,
    );
    for (const [ordinal, zone] of ZONES.entries()) {
      assert.equal(await prod.zoneOf(ordinal), zone);
      const volume = await prod.get<PersistentVolume>(`pv ${(await prod.claim(ordinal)).spec?.volumeName}`);
      assert.deepEqual(volume.spec?.nodeAffinity?.required?.nodeSelectorTerms[0]?.matchExpressions?.[0]?.values, [
        zone,
      ]);
      assert.equal((await prod.pod(ordinal)).spec?.priorityClassName, "hadoop-namenode-high");
    }
  });

  it("give prod its alerts", async () => {
    assert.match(await prod.kubectl("get prometheusrules,podmonitors -o yaml"), /ZooKeeperQuotaExceeded[^]*PodMonitor/);
  });

  it("spread the dev members over the zones, though none are named", async () => {
    assert.deepEqual((await Promise.all([0, 1, 2].map((ordinal) => dev.zoneOf(ordinal)))).sort(), ZONES);
  });

  it("show no drift on refresh, and change nothing on a second up", async () => {
    await Promise.all(
      [dev, prod].map(async (stack) => {
        const outputs = stack.outputs;
        await stack.automation.refresh({ expectNoChanges: true });
        await stack.up({}, { expectNoChanges: true });
        assert.deepEqual(stack.outputs, outputs);
      }),
    );
  });

  it("answer to npm run status and npm run backups, which find them by their stack files", async () => {
    assert.match(apartFromHostDisk(await npmRun(dev, "status", ["dev"])), /State: healthy/);
    assert.match(await npmRun(prod, "backups", ["prod", "list"]), /^(There are no backups yet|NAME)/i);
    const name = await takeBackupWithNpm(prod);
    assert.ok((await store.files("prod")).includes(`${name}/manifest.json`));
  });

  it("grant HBase's 90 s session", async () => {
    const granted = await withClient(
      dev.outputs.connectString,
      { ...dev.clientOptions, sessionTimeout: 90_000 },
      (client) => Promise.resolve(client.raw.getSessionTimeout()),
    );
    assert.equal(granted, 90_000);
  });

  it("accept 200 sessions through one NodePort", async () => {
    const [address = ""] = dev.outputs.externalConnectString.split(",");
    const clients = await Promise.all(
      Array.from({ length: 200 }, () => Client.connect(address, { ...dev.clientOptions, sessionTimeout: 60_000 })),
    );
    assert.equal(new Set(clients.map(({ raw }) => raw.getSessionId().toString("hex"))).size, 200);
    await Promise.all(clients.map((client) => client.close()));
  });

  it("move a NodePort client's session when its server is killed", async () => {
    const writer = await dev.startWriter(dev.outputs.externalConnectString);
    // A session's id starts with that of the server which opened it.
    await dev.deletePods(writer.client.raw.getSessionId()[0]! - 1);
    await writer.nextWrite();
    await dev.untilReady();
    await writer.assertIntact(dev.outputs.connectString, { elections: 1 });
    await writer.stop();
  });

  it("refuse to destroy prod, and delete nothing of it", async () => {
    const kinds = "statefulsets,services,pdb,secrets,configmaps,jobs,cronjobs,roles,rolebindings,pvc";
    // A schedule's Jobs come and go by the clock.
    const objects = async () =>
      (await prod.kubectl(`get ${kinds} -o name`))
        .split("\n")
        .filter((name) => !/^job.*-(repair|backup)-\d+$/.test(name));
    const before = await objects();
    assert.match(await failure(prod.automation.destroy()), /protected/);
    assert.deepEqual(await objects(), before);
  });

  it("leave nothing of dev behind on destroy, and leave prod running", async () => {
    const volumes = await Promise.all([0, 1, 2].map(async (ordinal) => (await dev.claim(ordinal)).spec!.volumeName!));
    await dev.automation.destroy();
    const gone = new RegExp(["hadoop-dev", ...volumes].join("|"));
    await until("dev's objects to go", async () => !gone.test(await clusterScoped()));
    const { connectString, options } = asHdfs();
    await withClient(connectString, options, (client) => client.write("/where", "still prod"));
  });
});
