import assert from "node:assert/strict";
import type { Pod, Service } from "kubernetes-types/core/v1";
import type { ObjectMeta } from "kubernetes-types/meta/v1";
import { Client, fourLetters } from "../support/client";
import { command, listBackups, status, statusReport, takeBackup } from "../support/commands";
import { ASSIGNED_UID, companyNamespace, sidecar } from "../support/company";
import { Direct } from "../support/direct";
import { failure, kubectl } from "../support/shell";
import type { Writer } from "../support/writer";

const NAMESPACE = "company";
const TEXT = `$(POD_NAME) $$ "two words" 'é' \\`;
const OVER_QUOTA = /QUOTA_EXCEEDED/;

describe("an ensemble under a company's policies, with sidecars", () => {
  const external = { type: "LoadBalancer", perMember: true, sourceRanges: ["10.77.0.1/32"] };
  const podSpec = { containers: [sidecar("logs")] };
  const assigned = { podSpec, runAsUser: "auto" };
  let ensemble: Direct, writer: Writer, app: Client;
  let backup: string;

  const tenant = (name: string) => ensemble.tenant(name);
  const everything = () =>
    ensemble.list<{ kind: string; metadata: ObjectMeta }>(
      "pods,pvc,services,secrets,configmaps,serviceaccounts,statefulsets,jobs,cronjobs,roles,rolebindings,pdb,storageclasses,priorityclasses -l app.kubernetes.io/name=zookeeper",
    );

  before(async () => {
    await companyNamespace(NAMESPACE);
    ensemble = new Direct(NAMESPACE, {
      createNamespace: false,
      labels: { team: "data", old: "yes" },
      annotations: { "example.com/owner": TEXT },
      runAsUser: 5001,
      resources: { requests: { cpu: "10m" }, limits: { cpu: 2, memory: "384Mi" } },
      serviceAccount: { annotations: { "example.com/role": "backups" } },
      jobs: { allowSidecars: true },
      env: { NOTE: TEXT },
      jvmFlags: [`-Dnote=${TEXT}`, "-XX:+UseParallelGC"],
      podSpec,
      logFormat: "json",
      audit: true,
      external,
      backup: { beforeUpdates: false },
      tenants: { app: { quota: { znodes: 3, bytes: "1Ki" } }, hdfs: {} },
      priorityClass: { name: "theirs", create: false },
    });
    await kubectl("create priorityclass theirs --value=7");
    await ensemble.up();
    writer = await ensemble.startWriter(...tenant("hdfs"));
    app = await Client.connect(...tenant("app"));
    await app.create(`/"a\\`, Buffer.alloc(512));
  });

  it("deploys, with the labels and annotations on all that it makes", async () => {
    const bare = (await everything()).filter(
      ({ metadata }) => metadata.labels?.team !== "data" || metadata.annotations?.["example.com/owner"] !== TEXT,
    );
    assert.deepEqual(bare, []);
    const stewards = await ensemble.list<Pod>("pods -l app.kubernetes.io/component=steward");
    assert.deepEqual(
      stewards.map(({ spec }) => spec?.initContainers?.[0]?.name),
      ["a-proxy", "a-proxy"],
    );
    assert.equal((await ensemble.pod(0)).spec?.serviceAccountName, "zookeeper");
  });

  it("names each member's balancer in the outputs", async () => {
    const addresses = ensemble.outputs.externalConnectString.split(",");
    const { status } = await ensemble.get<Service>("service zookeeper-2-external");
    assert.equal(addresses[2], `${status?.loadBalancer?.ingress?.[0]?.ip}:2181`);
    const answers = await Promise.all(addresses.map((address) => fourLetters(address, "conf")));
    assert.deepEqual(
      answers.map((answer) => /serverId=(\d)/.exec(answer)?.[1]),
      ["1", "2", "3"],
    );
  });

  it("hands a variable and a flag to the JVM as they were typed", async () => {
    const script = 'cd /proc/$(pgrep -o java) && cat environ cmdline | tr "\\0" "\\n"';
    const lines = (await ensemble.kubectl("exec zookeeper-0 -c zookeeper -- bash -c", script)).split("\n");
    assert.deepEqual(
      lines.filter((line) => /^(NOTE|-Dnote)=/.test(line)),
      [`NOTE=${TEXT}`, `-Dnote=${TEXT}`],
    );
  });

  it("refuses a tenant's writes past its quota, while the other goes on, and shows its use", async () => {
    await assert.rejects(app.create("/large", Buffer.alloc(1025)), OVER_QUOTA);
    await app.create("/b");
    await assert.rejects(app.create("/c"), OVER_QUOTA);
    await writer.nextWrite();
    const { output, exitCode } = await status(ensemble);
    assert.equal(exitCode, 0, output);
    assert.match(output, /^Quota of app: znodes 3 of 3 \(100%\), data 512B of 1Ki \(50%\)$/m);
    await app.remove("/b");
  });

  it("logs one object on each line, with who changed which znode and no password's hash", async () => {
    const logs = await Promise.all([0, 1, 2].map((one) => ensemble.kubectl(`logs zookeeper-${one} -c zookeeper`)));
    const messages = logs
      .flatMap((log) => log.split("\n"))
      .map((line) => (JSON.parse(line) as { message?: string }).message ?? "");
    assert.ok(messages.some((one) => /\bapp\b.*\toperation=create\tznode=\/app\/"a\\\t/.test(one)));
    assert.ok(messages.some((one) => /Exception.*\n\tat /.test(one)));
    assert.match(messages.join(), /acl=digest:app:x:/);
  });

  describe("whose sidecar breaks", function () {
    this.bail(true);

    it("stops a roll at the first member whose sidecar cannot start, and names it", async () => {
      const lives = await ensemble.lives();
      const message = await failure(ensemble.up({ podSpec: { containers: [sidecar("logs", "missing:1")] } }));
      assert.match(message, /Restarting zookeeper-\d: `podSpec` changed.*cannot pull missing:1/s);
      // The member serves, so nothing is rolled back.
      assert.match(message, /revert it and run pulumi up now/);
      assert.equal((await ensemble.lives()).filter((life) => lives.includes(life)).length, 2);
      await writer.assertIntact(tenant("hdfs")[0]);
    });

    it("rolls on from there to an assigned uid and other labels, with a backup first", async () => {
      await ensemble.up({ ...assigned, labels: { team: "core" }, backup: {} });
      assert.match((await listBackups(ensemble)).map(({ name }) => name).join(), /^\w+-before-update$/);
      await writer.assertIntact(tenant("hdfs")[0], { elections: 1 });
      assert.equal(await ensemble.kubectl("exec zookeeper-0 -c zookeeper -- id -u"), `${ASSIGNED_UID}`);
      const claims = await ensemble.list("pvc");
      assert.deepEqual(
        claims.map(({ metadata }) => [metadata.labels?.team, metadata.labels?.old]),
        Array(4).fill(["core", undefined]),
      );
    });
  });

  describe("with an assigned uid", () => {
    before(async () => {
      await ensemble.deployed(assigned);
      await writer.assertRecovered(tenant("hdfs")[0]);
      backup = await takeBackup(ensemble);
    });

    it("runs the commands", async () => {
      assert.equal((await listBackups(ensemble)).at(-1)?.name, backup);
      const [listing, top] = await Promise.all([
        command(ensemble, "shell", "--", "listquota", "/app"),
        command(ensemble, "top"),
      ]);
      assert.match(listing, /byteHardLimit=1024;countHardLimit=3/);
      assert.match(top, /^\/hdfs +\d+/m);
    });

    it("undoes a subtree from a backup, while the other tenant writes on", async () => {
      await app.remove(`/"a\\`);
      const rehearsed = await command(ensemble, "history", "/app", "--undo-to", backup);
      assert.match(rehearsed, /would make 1 znode, change 0 and delete 0\.\n {2}make {4}\/app\/"a\\\n/);
      const lives = await ensemble.lives();
      await ensemble.up({ recovery: { undo: { id: "drill", tenant: "app", to: backup } } });
      assert.deepEqual([await app.children("/"), await ensemble.lives()], [[`"a\\`], lives]);
      await writer.assertIntact(tenant("hdfs")[0]);
    });

    it("restores, and in the same update moves the quota to the other tenant and goes back to a NodePort", async () => {
      await app.create("/late");
      await writer.stop();
      await ensemble.up({
        recovery: { restore: { id: "drill", backup } },
        backup: { beforeUpdates: false },
        tenants: { app: {}, hdfs: { quota: { bytes: "1Mi" } } },
        external: undefined,
      });
      app = await Client.connect(ensemble.outputs.tenants.app!.externalConnectString!, tenant("app")[1]);
      assert.deepEqual(await app.children("/"), [`"a\\`]);
      await app.create("/large", Buffer.alloc(1025));
      const { state, quotas } = await statusReport(ensemble);
      assert.deepEqual(
        [state, quotas.map(({ tenant, bytes }) => [tenant, bytes.limit])],
        [
          "healthy",
          [
            ["app", 48 * 2 ** 20],
            ["hdfs", 2 ** 20],
          ],
        ],
      );
    });
  });
});
