import assert from "node:assert/strict";
import type { Event } from "kubernetes-types/core/v1";
import { statusReport } from "../support/commands";
import { type Config, STORAGE, ZONES } from "../support/ensemble";
import { whileScalingUp } from "../support/nodes";
import { apply, failure, sandbox, until } from "../support/shell";
import { Stack } from "../support/stack";
import { SHORT_TIMERS } from "../support/timers";

/** By default, just past the time for which the steward bears with any pod that has no node. */
const AUTOSCALER_SECONDS = Number(process.env.AUTOSCALER_SECONDS ?? SHORT_TIMERS.graceSeconds + 5);

describe("two ensembles in one namespace, on a cluster with another DNS domain", () => {
  const shared = { namespace: "two", clusterDomain: "corp.internal" };
  const kept = { ...STORAGE, reclaimPolicy: "Retain" };
  let first: Stack, second: Stack;

  before(async () => {
    await sandbox("dns", "start", shared.clusterDomain);
    first = await Stack.create("first", { ...shared, storage: kept });
    second = await Stack.create("second", {
      ...shared,
      name: "small",
      replicas: "1",
      zones: [ZONES[2]],
      external: { nodePort: 31999, hosts: ["fd00::7", "zk.example.com"] },
      settings: {
        "4lw.commands.whitelist": "envi",
        "example.text": "$(touch /tmp/x) `id` ${HOME} é",
        "jute.maxbuffer": 3_000_000,
      },
      logLevel: "WARN",
    });
  });

  /** Timed from the newest member's pod, since a busy machine is slow to start Pulumi. */
  async function failsSoon(ensemble: Stack, change: Config = {}) {
    const started = Date.now();
    const message = await failure(ensemble.up(change));
    const created = (await ensemble.pods()).map(({ metadata }) => Date.parse(metadata!.creationTimestamp!));
    const seconds = (Date.now() - Math.max(started, ...created)) / 1000;
    assert.ok(seconds < 60, `it failed only after ${seconds} s: ${message}`);
    return message;
  }

  describe("that do not start at first", function () {
    this.bail(true);

    it("fails within a minute for a zone that has no node, and for a class that does not exist", async () => {
      const [noNode, noClass] = await Promise.all([
        failsSoon(first, { zones: "us-west-2a, nowhere, us-west-2c" }),
        failsSoon(second, { storage: { size: "1Gi", storageClassName: "no-such-class" } }),
      ]);
      assert.match(noNode, /zookeeper-1 cannot be scheduled: 0\/3 nodes are available/);
      assert.match(noClass, /small-0 has an unbound PVC .*"no-such-class" not found/);
      assert.deepEqual(await first.readOutputs(), {});
    });

    it("outwaits an autoscaler, and a provisioner, an attach and a pull that each fail twice, but not a missing tag", async () => {
      await apply({
        apiVersion: "storage.k8s.io/v1",
        kind: "StorageClass",
        metadata: { name: "flaky" },
        provisioner: "ebs.csi.aws.com",
        parameters: { type: "block", provisionFailures: "2", provisionSeconds: "4", attachFailures: "2" },
        volumeBindingMode: "WaitForFirstConsumer",
      });
      const flaky = {
        storage: { size: "1Gi", storageClassName: "flaky" },
        image: "registry.test/fails-2/zookeeper:3.9.6",
      };
      const [{ stdout }, noTag] = await Promise.all([
        whileScalingUp(second, ZONES[2]!, AUTOSCALER_SECONDS, () => second.up(flaky)),
        failsSoon(first, { zones: ZONES, image: "registry.test/zookeeper:no-such-tag" }),
      ]);
      assert.match(noTag, /zookeeper-1 cannot pull registry.test\/zookeeper:no-such-tag.*: not found/);
      await second.untilReady([0]);

      const events = await second.list<Event>("events");
      const times = (error: RegExp) =>
        events
          .filter(({ reason, message }) => error.test(`${reason}: ${message}`))
          .reduce((sum, { count = 1 }) => sum + count, 0);
      const errors = [
        /^ProvisioningFailed.*ResourceExhausted/,
        /^FailedAttachVolume/,
        /^Failed: Failed to pull.* 503 /,
      ];
      assert.deepEqual(errors.map(times), [2, 2, 2]);
      assert.match(stdout, /Waiting for .*small-0 has an unbound PVC .*ResourceExhausted/);
      assert.match(stdout, /Waiting for .*small-0 cannot pull .* 503 /);
    });

    it("comes up once the zone and the tag are mended, with outputs that resolve", async () => {
      await first.up({ image: undefined });
      assert.equal(second.outputs.connectString, "small-0.two.svc.corp.internal:2181");
      for (const stack of [first, second]) await stack.withClient((client) => client.create("/mine"));
      assert.deepEqual([await first.zoneOf(1), await second.zoneOf(0)], [ZONES[1], ZONES[2]]);
    });
  });

  describe("that run", () => {
    before(() => Promise.all([first.deployed(), second.deployed()]));

    it("brackets an IPv6 host in the external connect string", () => {
      assert.equal(second.outputs.externalConnectString, "[fd00::7]:31999,zk.example.com:31999");
    });

    it("adds the words it needs to an allow list, and keeps settings as text", async () => {
      assert.match(await second.ask(0, "srvr"), /Mode: leader/);
      assert.match(await second.ask(0, "envi"), /zookeeper.version=3.9.6/);
      assert.match(
        await second.kubectl("exec small-0 -- cat /data/zoo.cfg"),
        /example.text=\$\(touch \/tmp\/x\) `id` \$\{HOME\} /,
      );
      await second.withClient((client) => client.create("/large", Buffer.alloc(2 ** 20)));
    });

    it("keeps the disks and the neighbours on destroy under Retain, and comes back with its data once the old pods have gone", async () => {
      await second.withClient((client) => client.create("/owner", "second"));
      await apply({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "hadoop-conf", namespace: "two" } });
      const writer = await first.startWriter();
      await writer.stop();
      const [claims, neighbour] = [(await first.uids()).slice(1), await second.lives()];
      // The finalizer stands for a pod that is slow to stop, which the destroy does not wait for.
      const setFinalizers = (value: string) =>
        first.kubectl(`patch pod ${first.name}-0 -p {"metadata":{"finalizers":${value}}}`);
      await setFinalizers('["example.com/hold"]');
      await first.automation.destroy();
      const update = first.up();
      const stewardLog = () => first.kubectl("logs -l app.kubernetes.io/component=steward --tail=-1");
      const waits = until("the steward to wait", async () => /the deleted StatefulSet/.test(await stewardLog()), 120);
      await Promise.race([waits, update.then(() => assert.fail("the update ended beside the old StatefulSet"))]);
      await setFinalizers("null");
      await update;
      assert.deepEqual(await writer.lostWrites(first.outputs.connectString), []);
      assert.deepEqual((await first.uids()).slice(1), claims);
      assert.deepEqual(await second.lives(), neighbour);
      assert.equal(await second.withClient((client) => client.read("/owner")), "second");
      await first.kubectl("get configmap hadoop-conf");
    });

    it("rolls to local sessions and a setting that only a JVM flag can make, and still compares the members' data", async () => {
      const writer = await first.startWriter();
      const settings = { localSessionsEnabled: true, "znode.container.checkIntervalMs": 1000, forceSync: "yes" };
      await first.up({ settings });
      await writer.assertIntact(first.outputs.connectString, { elections: 1 });
      await writer.stop();
      const { ordinal } = await first.leader();
      assert.match(await first.kubectl(`logs zookeeper-${ordinal}`), /Using checkIntervalMs=1000 /);
      const zxid = async () => BigInt(/Zxid: (\w+)/.exec(await first.ask(ordinal, "srvr"))![1]!);
      const before = await zxid();
      assert.equal((await statusReport(first)).state, "healthy");
      // Each member is compared on a session's opening, a refused create and the session's end.
      assert.ok((await zxid()) - before >= 9n);
    });

    it("changes reclaimPolicy both ways without touching the namespace or a member", async () => {
      const state = async () =>
        [(await first.get("namespace two")).metadata, await first.lives(), await first.uids()] as const;
      const [{ uid }, ...before] = await state();
      await first.up({ storage: STORAGE });
      assert.match(
        await failure(first.preview({ createNamespace: false })),
        /createNamespace: false would delete the namespace/,
      );
      await first.up({ storage: kept });
      const [namespace, ...after] = await state();
      assert.deepEqual([namespace.uid, namespace.deletionTimestamp, after], [uid, undefined, before]);
      assert.equal((await first.claim(0)).metadata?.ownerReferences, undefined);
    });
  });
});
