// Harm that a client does: it is prevented, or named with its cure. The members export metrics, as the prod stack's do.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { statfsSync } from "node:fs";
import { promisify } from "node:util";
import type { Diagnosis } from "../../cli/doctor";
import type { History } from "../../cli/history";
import type { Rehearsal } from "../../cli/history/rehearsal";
import type { Top } from "../../cli/top";
import { alerts } from "../../components/pulumi-program/manifests/alerts";
import { DASHBOARD } from "../../components/pulumi-program/manifests/dashboard";
import { Client } from "../support/client";
import { command, commandFile, repair, status, statusReport } from "../support/commands";
import { Direct } from "../support/direct";
import { createMany, flood, limitDisk, serverPid, whileThreadHangs } from "../support/faults";
import { failure, POD_FACING, run, until } from "../support/shell";
import { specOf } from "../support/spec";
import type { Writer } from "../support/writer";

describe("an ensemble with a harmful client", function () {
  this.bail(true);
  const zk = new Direct("flood", { tenants: { hdfs: {}, app: {} }, metrics: true, settings: { maxClientCnxns: 30 } });
  zk.writerOptions = { tenant: "hdfs", sessionTimeout: 60_000 };
  let writer: Writer, app: Client;
  const json = async <Printed>(name: string, ...args: string[]) =>
    JSON.parse(await command(zk, name, ...args, "--json")) as Printed;
  const shell = (...words: string[]) => command(zk, "shell", "--", ...words);

  async function repairWarns() {
    const before = (await zk.steps("Finding")).length;
    await repair(zk);
    return (await zk.steps("Finding")).slice(before).join("\n");
  }

  before(() => zk.deployed());

  it("finds nothing wrong at first", async () => {
    const said = await command(zk, "doctor").catch(({ message }: Error) => message);
    // The sandbox's disks are folders on this machine's.
    assert.match(said, /^Nothing is near a limit\.$|Using .*\n+(The disk of .*\n*)+$/);
  });

  it("refuses a tenant that writes without end, with no restart, while the other notices nothing", async () => {
    writer = await zk.given();
    const [connectString, options] = zk.tenant("app");
    app = await Client.connect(connectString, { ...options, sessionTimeout: 60_000 });
    const lives = await zk.lives();
    const made = await flood(app, 5000, 600);
    assert.ok(Math.abs(made * 5000 - 48 * 2 ** 20) < 2 ** 20, `${made} znodes were made`);
    await writer.assertIntact(zk.tenant("hdfs")[0]);
    assert.deepEqual(await zk.lives(), lives);
  });

  it("names that tenant in status and in a Warning Event, and its subtree in doctor", async () => {
    const full = /The tenant app uses (99|10\d)% of its quota of 48Mi of data.*runbook.md#a-client-floods/;
    const { output, exitCode } = await status(zk);
    assert.match(output, full);
    assert.match(output, /^State: serving, with \d warnings?$/m);
    assert.equal(exitCode, 0);
    assert.match(await repairWarns(), full);
    assert.match(await zk.kubectl("get events --field-selector=reason=Finding,type=Warning"), /The tenant app/);
    const found = await failure(command(zk, "doctor"));
    assert.match(found, /Its largest subtree is \/app\/flood-0+, with about \d{5} znodes/);
    assert.match(found, /The list of the children of \/app\/flood-0+ takes/);
    assert.match(found, /Other tenants can write to at least 1000 znodes of the tenant app/);
  });

  it("exports every series that the alerts and the dashboard read", async () => {
    const queries = JSON.stringify([DASHBOARD, alerts(specOf({}))]);
    const read = [...queries.matchAll(/\b(?!kube)(\w+)\{namespace/g)].map(([, name = ""]) => name);
    assert.ok(read.includes("watch_count") && read.includes("quota_bytes_usage_per_namespace"));
    const { status: pod } = await zk.pod((await zk.leader()).ordinal);
    const exported = await (await fetch(`http://${pod?.podIP}:7000/metrics`)).text();
    assert.deepEqual(
      read.filter((name) => !new RegExp(`^${name}[{ ]`, "m").test(exported)),
      [],
    );
    assert.match(exported, /^quota_bytes_limit_per_namespace\{key="app",?\} 5.0331648E7$/m);
  });

  it("says who wrote, also once the session has ended, and what an undo would do", async () => {
    const session = `0x${BigInt(`0x${app.raw.getSessionId().toString("hex")}`).toString(16)}`;
    assert.equal((await json<Top>("top")).clients[0]?.sessions[0], session);
    const [flooded = ""] = await app.children("/");
    const znodes = 1 + (await app.children(`/${flooded}`)).length;
    await app.close();

    const inPod = spawn("node", [commandFile(), "shell", ...zk.target, "--tenant", "hdfs"], { stdio: "pipe" });
    inPod.stdin.write("create /from-a-pod\n");
    await until("the pod's write", () => writer.client.read("/from-a-pod").then(() => true));
    const { bursts } = await json<History>("history", "/").finally(() => inPod.stdin.end());
    const first = bursts.find((burst) => burst.session === session)!;
    assert.deepEqual([first.address, first.pod], [POD_FACING, undefined]);
    assert.match(bursts.find(({ path }) => path === "/hdfs/from-a-pod")?.pod ?? "", /^flood\/zookeeper-shell-/);

    const { make, change, delete: deleted } = await json<Rehearsal>("history", "/app", "--undo-to", first.before);
    assert.deepEqual([make.count, change.count, deleted.count], [0, 0, znodes]);
    assert.equal(deleted.examples[0], `/app/${flooded}`);
    app = await Client.connect(...zk.tenant("app"));
    assert.deepEqual(await app.children("/"), [flooded]);
  });

  it("takes the runbook's cures, shows a quota that was set by hand, and fails a deleteall that leaves znodes", async () => {
    await command(zk, "shell", "--tenant", "app", "--", "setAcl", "-R", "/flood-0000000000", "auth::cdrwa");
    assert.doesNotMatch(await failure(command(zk, "doctor")), /of the tenant app, such as/);
    await shell("setquota", "-N", "1", "/app");
    await assert.rejects(app.create("/more"), /QUOTA_EXCEEDED/);
    assert.match((await status(zk)).output, /^Quota of app: znodes \d+ of 1 .*, set by hand\nQuota of hdfs: .*%\)$/m);
    // A tenant may empty its top znode, but not delete it.
    assert.match(await failure(command(zk, "shell", "--tenant", "app", "--", "deleteall", "/")), /Failed to delete/);
    await shell("deleteall", "/app");
    await shell("delquota", "/app");
    await zk.reconcile();
    const { quotas } = await statusReport(zk);
    assert.deepEqual(quotas[0], {
      tenant: "app",
      znodes: { used: 1, limit: 111_000 },
      bytes: { used: 0, limit: 48 * 2 ** 20 },
    });
  });

  it("names the tenant that fills the heap once its quota is lifted, and a client with many watches", async () => {
    await zk.up({ tenants: { hdfs: {}, app: { quota: "none" } } });
    await createMany(app, `${await app.create("/large")}/`, 13_500, 9000);
    const watch = (index: number) => promisify(app.raw.exists.bind(app.raw, `/none-${index}`, () => undefined))();
    for (let first = 0; first < 6200; first += 200)
      await Promise.all(Array.from({ length: 200 }, (_, index) => watch(first + index)));
    const { output } = await status(zk);
    assert.match(output, /The data fills about 8\d% of zookeeper-\d's heap of 192Mi. The tenant app holds most/);
    assert.match(output, new RegExp(`holds 6200 watches.* The client at ${POD_FACING} `));
    await app.close();
    await shell("deleteall", "/app/large");
  });

  it("names a client near maxClientCnxns, a restart and a full disk, in status and in the repair", async () => {
    const [full, killed] = await zk.followers();
    await limitDisk(zk, full, "600m");
    await zk.untilReady();
    const disk = await zk.disk(full);
    const { bavail, bsize } = statfsSync(disk);
    await run("fallocate", ["--length", `${bavail * bsize - 30 * 2 ** 20}`, `${disk}/filler`]);
    const lives = (await zk.lives()).join();
    process.kill(serverPid(zk, killed), "SIGKILL");
    await until("the restart", async () => (await zk.lives()).join() !== lives);
    await zk.untilReady();
    const crowd = await Promise.all(
      Array.from({ length: 25 }, () => Client.connect(zk.addresses[0]!, zk.clientOptions)),
    );
    await until("the member's report", async () => /diskNearlyFull/.test(await zk.kubectl(`logs zookeeper-${full}`)));
    for (const said of [(await status(zk)).output, await repairWarns()]) {
      assert.match(said, new RegExp(`The disk of zookeeper-${full} is at 9\\d% of 600Mi`));
      assert.match(said, new RegExp(`zookeeper-${killed} restarted at .*, because it ended with exit code 137`));
      assert.match(said, new RegExp(`The client at ${POD_FACING} has 2\\d connections to zookeeper-0`));
      assert.doesNotMatch(said, /commits|committed|quota of/);
    }
    await Promise.all(crowd.map((client) => client.close()));
  });

  it("names a leader that answers and commits nothing", async () => {
    await writer.assertRecovered(zk.tenant("hdfs")[0]);
    const { ordinal } = await zk.leader();
    const stuck = new RegExp(`The leader zookeeper-${ordinal} answers, but has committed no write`);
    await whileThreadHangs(serverPid(zk, ordinal), "ProcessThread", async () => {
      await zk.kubectl("create job stuck --from=cronjob/zookeeper-repair");
      const { state, findings } = JSON.parse(
        /\{[^]*/.exec(await failure(command(zk, "doctor", "--json")))![0],
      ) as Diagnosis;
      assert.equal(state, "degraded");
      assert.match(findings[0]!.message, stuck);
      await until("the repair's Event", async () => stuck.test((await zk.steps("Finding")).join()));
    });
    await writer.assertRecovered(zk.tenant("hdfs")[0]);
  });
});
