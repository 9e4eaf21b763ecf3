import assert from "node:assert/strict";
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { CronJob, Job } from "kubernetes-types/batch/v1";
import type { ConfigMap, PersistentVolumeClaim } from "kubernetes-types/core/v1";
import { type Client, withClient } from "../support/client";
import {
  apartFromHostDisk,
  backups,
  listBackups,
  runSchedule,
  status,
  statusReport,
  takeBackup,
} from "../support/commands";
import { Direct } from "../support/direct";
import { ZONES } from "../support/ensemble";
import { failsAtTheStop } from "../support/faults";
import { Authority, putTlsSecret } from "../support/pki";
import { apply, failure, kubectl, run, until } from "../support/shell";
import type { Writer } from "../support/writer";

const NAMESPACE = "backup";
const OWNER = "owner:secret";

describe("an ensemble with backups, TLS and a network policy", () => {
  let ensemble: Direct;
  let writer: Writer;
  let volume: string;
  let firstListing: string;

  const onVolume = () => readdirSync(volume).filter((name) => !name.startsWith("."));
  const fillVolume = () => assert.throws(() => writeFileSync(join(volume, ".filler"), Buffer.alloc(2 ** 23)), /ENOSPC/);
  const asClient = <T>(work: (client: Client) => Promise<T>, digest?: string) => ensemble.withClient(work, { digest });

  before(async () => {
    await kubectl(`create namespace ${NAMESPACE}`);
    const pair = await (await Authority.create()).issue([`*.${NAMESPACE}.svc.cluster.local`]);
    await putTlsSecret(NAMESPACE, "tls", pair);
    ensemble = new Direct(NAMESPACE, {
      createNamespace: false,
      tls: { secretName: "tls" },
      networkPolicy: { enabled: true },
      metrics: { enabled: false, dashboard: true },
      backup: { schedule: "@yearly", keep: 2 },
    });
    ensemble.clientOptions.tls = { ca: pair.ca };
    await ensemble.up();
    await asClient((client) => client.createPrivate("/private", "for the owner"), OWNER);
    writer = await ensemble.startWriter();
    await writer.client.create("/ephemeral", "", "EPHEMERAL");
    await writer.client.create("/queue");
    await writer.client.remove(await writer.client.create("/queue/item-", "", "PERSISTENT_SEQUENTIAL"));

    // The command's pod gets the volume made, and a pod that still had it would take the mount along when it left.
    firstListing = await backups(ensemble, "list");
    await ensemble.kubectl("delete pods -l app.kubernetes.io/component=backup");
    const claim = await ensemble.get<PersistentVolumeClaim>("pvc zookeeper-backup");
    volume = join(process.env.SANDBOX_VOLUMES ?? "", claim.spec?.volumeName ?? "no-volume");
    await run("mount", ["-t", "tmpfs", "-o", "size=4m", "tmpfs", volume]);
  });

  it("starts with no backups", () => assert.equal(firstListing, "There are no backups yet."));

  it("has a dashboard for Grafana's sidecar", async () => {
    const [dashboard] = await ensemble.list<ConfigMap>("configmaps -l grafana_dashboard=1");
    assert.match(JSON.stringify(dashboard?.data), /watch_count\{namespace/);
  });

  describe("that fills its volume", function () {
    this.bail(true);

    let onDemand: string;

    it("takes a backup when its schedule is due, under load and with no election", async () => {
      const [leader, written] = [await ensemble.leader(), writer.acknowledged.length];
      let disconnections = 0;
      writer.client.raw.on("disconnected", () => disconnections++);
      await runSchedule(ensemble);

      const [backup, ...others] = await listBackups(ensemble);
      assert.deepEqual([backup?.format, backup?.zookeeperVersion, others], [1, "3.9.6", []]);
      assert.ok(Number(backup?.znodes) > written);
      assert.equal(Number(BigInt(backup?.zxid ?? 0) >> 32n), leader.epoch);
      assert.deepEqual([await ensemble.leader(), disconnections], [leader, 0]);
      await writer.assertIntact(ensemble.outputs.connectString);
    });

    it("shows each member, what it can lose and the last backup in its status", async () => {
      const { output, exitCode } = await status(ensemble);
      assert.equal(exitCode, 0, output);
      const { ordinal } = await ensemble.leader();
      const line = `^zookeeper-${ordinal} +${ZONES[ordinal]} +node-\\d +leader +yes +3\\.9\\.6 +\\w+ +0 +\\d+ +\\d+% of `;
      assert.match(output, new RegExp(line, "m"));
      assert.match(
        apartFromHostDisk(output),
        /State: healthy\nCan lose a member: yes\nCan lose a zone: yes\nLast backup: \d+ \w+ ago\nSteward: finished /,
      );
    });

    it("shows nothing of a backup that is killed half way", async () => {
      const before = onVolume();
      const job = (await ensemble.get<CronJob>("cronjob zookeeper-backup")).spec?.jobTemplate;
      const killer =
        "bash /config/backup.sh & until [[ -s /backups/.partial/data.tar.gz ]]; do sleep 0.01; done; kill -9 $!; exit 137";
      Object.assign(job?.spec?.template.spec?.initContainers?.[0] ?? {}, { command: ["bash", "-c", killer] });
      await apply({ ...job, apiVersion: "batch/v1", kind: "Job", metadata: { name: "killed", namespace: NAMESPACE } });
      await until("the Job to fail", async () => (await ensemble.get<Job>("job killed")).status?.failed);
      assert.ok(existsSync(join(volume, ".partial/data.tar.gz")));
      assert.deepEqual(onVolume(), before);
    });

    it("takes a backup on demand, which clears what the killed one left", async () => {
      onDemand = await takeBackup(ensemble);
      assert.equal(onVolume().sort()[1], onDemand);
      assert.equal(existsSync(join(volume, ".partial")), false);
    });

    it("fails with the cause on a full volume, keeps the older backups, and lets no update restart a member", async () => {
      const [before, lives] = [onVolume(), await ensemble.lives()];
      fillVolume();
      const [byHand, update] = await Promise.all([
        failure(takeBackup(ensemble)),
        failure(ensemble.up({ rollout: { restartedAt: "first", canary: 1 } })),
      ]);
      assert.match(byHand, /Could not write the backup: .*No space left on device/s);
      assert.match(update, /The backup before this update failed.*No space left on device.*runbook.md#a-backup-fails/s);
      assert.deepEqual([onVolume(), await ensemble.lives()], [before, lives]);
    });

    it("reports a crashing member as degraded, and repairs it although no backup can be taken", async () => {
      const [broken] = await ensemble.followers();
      // It cannot start again until its pod, and with it /tmp, is replaced.
      await ensemble.kubectl(
        `exec zookeeper-${broken} -- bash -c`,
        "rm /tmp/admin.args; mkdir /tmp/admin.args; kill 1",
      );
      await until("it to crash", async () => (await ensemble.pod(broken)).status?.containerStatuses?.[0]?.restartCount);
      const { output, exitCode } = await status(ensemble);
      assert.equal(exitCode, 1);
      assert.match(
        output,
        new RegExp(`zookeeper-${broken} is down: .*\n(Warning: .*\n)+State: degraded.*\nCan lose a member: no`),
      );

      const { stdout } = await ensemble.up();
      assert.match(stdout, /No space left on device.*The ensemble needed repair, so the update went on without it/s);
      await writer.assertIntact(ensemble.outputs.connectString);
    });

    it("takes a backup before it restarts a member, keeps it beside the others, and tells each step in an Event", async () => {
      rmSync(join(volume, ".filler"));
      mkdirSync(join(volume, "other"), { mode: 0o777 });
      writeFileSync(join(volume, "other/manifest.json"), "{}");
      const told = (await ensemble.steps()).length;
      await ensemble.up({ rollout: { restartedAt: "first", canary: 2 } });
      const steps = (await ensemble.steps()).slice(told).join("\n");
      assert.match(
        steps,
        /^Ctrl-C does not stop .*\nTaking a backup first\nThe backup is taken\nRestarting zookeeper-\d: /,
      );
      assert.match(onVolume().sort().join(" "), new RegExp(`^\\w+ ${onDemand} \\w+-before-update other$`));
      await writer.assertIntact(ensemble.outputs.connectString);
    });
  });

  describe("that is restored", function () {
    this.bail(true);

    /** The backup that is restored, and the writes that it must hold. */
    let chosen: { name: string; writes: string[] };

    before(async () => {
      const writes = writer.acknowledged.map(({ name }) => name);
      chosen = { writes, name: await takeBackup(ensemble) };
      await backups(ensemble, "export", chosen.name, "copy");
      await writer.client.create("/after-the-backup");
      await writer.client.create("/queue/item-", "", "PERSISTENT_SEQUENTIAL");
    });

    it("refuses a damaged backup before any member is touched", async () => {
      const lives = await ensemble.lives();
      appendFileSync(join(volume, chosen.name, "data.tar.gz"), "rot");
      const message = await failure(ensemble.up({ recovery: { restore: { id: "one", backup: chosen.name } } }));
      assert.match(message, new RegExp(`The backup ${chosen.name} is damaged.*runbook.md#a-restore-fails`, "s"));
      assert.match(await failure(backups(ensemble, "export", chosen.name, "rotten")), /damaged: its checksum is wrong/);
      assert.deepEqual(readdirSync(join(ensemble.folder, "rotten")), []);
      assert.deepEqual(await ensemble.lives(), lives);
      await writer.assertIntact(ensemble.outputs.connectString);
    });

    it("copies a good copy in, but never over a backup of the same name", async () => {
      assert.match(await failure(backups(ensemble, "import", "copy")), /already holds a backup named/);
      rmSync(join(volume, chosen.name), { recursive: true });
      await backups(ensemble, "import", "copy");
      const archive = (folder: string) => readFileSync(join(folder, "data.tar.gz"));
      assert.deepEqual(archive(join(volume, chosen.name)), archive(join(ensemble.folder, "copy")));
    });

    it("finishes a restore whose steward and source were killed after the members had stopped", async () => {
      await failsAtTheStop(ensemble, {}, () =>
        ensemble.kubectl("delete pod -l", "app.kubernetes.io/component in (steward, restore)"),
      );
      await ensemble.up();
      assert.deepEqual(await ensemble.voters(), [0, 1, 2]);
      assert.equal((await statusReport(ensemble)).state, "healthy");
    });

    it("then has, on every member, each write acknowledged before that backup and none from after it", async () => {
      for (const member of ensemble.addresses) {
        await withClient(member, ensemble.clientOptions, async (client) => {
          const present = new Set(await client.children(writer.path));
          assert.deepEqual(
            chosen.writes.filter((name) => !present.has(name)),
            [],
          );
          assert.match(await failure(client.read("/after-the-backup")), /NO_NODE/);
        });
      }
    });

    it("has the backup's ACLs and sequence counters", async () => {
      assert.match(await failure(asClient((client) => client.read("/private"))), /NO_AUTH/);
      assert.equal(await asClient((client) => client.read("/private"), OWNER), "for the owner");
      const next = await asClient((client) => client.create("/queue/item-", "", "PERSISTENT_SEQUENTIAL"));
      assert.equal(next, "/queue/item-0000000001");
    });

    it("has expired the session of a client from before, with its ephemeral znode", async () => {
      await until("the old session to expire", () => writer.client.expired);
      assert.match(await failure(asClient((client) => client.read("/ephemeral"))), /NO_NODE/);
    });

    it("kept the replaced data, in a backup and on each disk", async () => {
      assert.ok(onVolume().some((name) => name.endsWith("-before-restore")));
      for (const ordinal of [0, 1, 2]) {
        assert.equal(
          readdirSync(await ensemble.disk(ordinal)).filter((name) => name.startsWith("set-aside")).length,
          1,
        );
      }
    });
  });
});
