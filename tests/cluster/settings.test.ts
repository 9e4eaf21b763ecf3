import assert from "node:assert/strict";
import { withClient } from "../support/client";
import { statusReport } from "../support/commands";
import { Ensemble, STORAGE, ZONES } from "../support/ensemble";
import { apply, failure, kubectl, sandbox, until } from "../support/shell";

describe("two ensembles in one namespace, on a cluster with another DNS domain", () => {
  const shared = { namespace: "two", clusterDomain: "corp.internal" };
  const kept = { ...STORAGE, reclaimPolicy: "Retain" };
  let first: Ensemble, second: Ensemble;

  before(async () => {
    await sandbox("dns", "start", shared.clusterDomain);
    first = await Ensemble.create("first", { ...shared, storage: kept, zones: "us-west-2a, nowhere, us-west-2c" });
    second = await Ensemble.create("second", {
      ...shared,
      name: "small",
      replicas: "1",
      zones: [ZONES[2]],
      storage: { size: "1Gi", storageClassName: "no-such-class" },
      external: { nodePort: 31999, hosts: ["fd00::7", "zk.example.com"] },
      settings: {
        "4lw.commands.whitelist": "envi",
        "example.text": "$(touch /tmp/x) `id` ${HOME} é",
        "jute.maxbuffer": 3_000_000,
      },
      logLevel: "WARN",
    });
  });

  it("refuses bad config in one message, with no stack trace and nothing made", async () => {
    const error = await failure(first.preview({ replica: 3, heap: "1g", resources: { limits: { memory: "512Mi" } } }));
    assert.match(error, /2 problems in the configuration[^]*Did you mean "replicas"[^]*heap: 1Gi does not fit/);
    assert.doesNotMatch(error, /\n\s+at .*components/);
    assert.equal(await kubectl("get namespace two --ignore-not-found"), "");
  });

  it("fails with the cause for a zone that has no node, and for a class that does not exist", async () => {
    const [noNode, noClass] = await Promise.all([failure(first.up()), failure(second.up())]);
    assert.match(noNode, /zookeeper-1 cannot be scheduled: 0\/5 nodes are available/);
    assert.match(noClass, /small-0 has an unbound claim .*"no-such-class" not found/);
    assert.deepEqual(await first.automation.outputs(), {});
  });

  it("outwaits a provisioner that fails for a while, and says why it waits", async () => {
    await apply({
      apiVersion: "storage.k8s.io/v1",
      kind: "StorageClass",
      metadata: { name: "flaky", annotations: { "sandbox/fails-with": "rpc error: code = ResourceExhausted" } },
      provisioner: "ebs.csi.aws.com",
      volumeBindingMode: "WaitForFirstConsumer",
    });
    const mend = async () => {
      await until("the steward to say what it waits for", async () =>
        /Waiting for .*small-0 has an unbound claim .*ResourceExhausted/.test(await second.kubectl("get events")),
      );
      await kubectl("annotate storageclass flaky sandbox/fails-with-");
    };
    await Promise.all([second.up({ storage: { size: "1Gi", storageClassName: "flaky" } }), mend()]);
    await second.untilReady([0]);
  });

  it("comes up once the zone is mended, with outputs that resolve", async () => {
    await first.up({ zones: ZONES });
    assert.equal(second.outputs.connectString, "small-0.two.svc.corp.internal:2181");
    await withClient(first.outputs.connectString, {}, (client) => client.create("/owner", "first"));
    await withClient(second.outputs.connectString, {}, (client) => client.create("/owner", "second"));
    assert.deepEqual([await first.zoneOf(1), await second.zoneOf(0)], [ZONES[1], ZONES[2]]);
  });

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
    await withClient(second.outputs.connectString, {}, (client) => client.create("/large", Buffer.alloc(2 ** 20)));
  });

  it("keeps the disks and the neighbours on destroy under Retain, and comes back with its data", async () => {
    await apply({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "hadoop-conf", namespace: "two" } });
    const writer = await first.startWriter();
    await writer.stop();
    const [claims, neighbour] = [(await first.uids()).slice(1), await second.lives()];
    await first.automation.destroy();
    await until("the members to stop", async () => (await first.pods()).length === 0);
    await first.up();
    assert.deepEqual(await writer.lostWrites(first.outputs.connectString), []);
    assert.deepEqual((await first.uids()).slice(1), claims);
    assert.deepEqual(await second.lives(), neighbour);
    assert.equal(await withClient(second.outputs.connectString, {}, (client) => client.read("/owner")), "second");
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
