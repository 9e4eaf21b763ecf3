import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import type { StorageClass } from "kubernetes-types/storage/v1";
import { Client } from "../support/client";
import { Direct } from "../support/direct";
import { ZONES } from "../support/ensemble";
import { serverPid } from "../support/faults";
import { uncordonAll } from "../support/nodes";
import { apply, kubectl, run, until } from "../support/shell";
import { SHORT_TIMERS } from "../support/timers";
import type { Writer } from "../support/writer";

describe("a change of leader that meets another fault", () => {
  let zk: Direct, writer: Writer;
  let round = 0;

  /** Starts a roll, and returns once only the leader is left to restart. `begins` is when it gives up its lead. */
  async function rollUpToTheLeader() {
    const [{ ordinal }, followers] = [await zk.leader(), await zk.followers()];
    const restartedAt = `round ${round++}`;
    await zk.up({ rollout: { restartedAt, canary: 2 } });
    const { raw } = await Client.connect(zk.addresses[ordinal]!, zk.clientOptions);
    const begins = new Promise<void>((resolve) => raw.once("disconnected", resolve)).then(() => raw.close());
    return { followers, begins, goOn: () => zk.up({ rollout: { restartedAt } }) };
  }

  function mayEvict(ordinal: number) {
    const name = `zookeeper-${ordinal}`;
    const path = `/api/v1/namespaces/${zk.namespace}/pods/${name}/eviction?dryRun=All`;
    const input = JSON.stringify({ apiVersion: "policy/v1", kind: "Eviction", metadata: { name } });
    return run("kubectl", ["create", "--raw", path, "-f", "-"], { input }).then(Boolean, () => false);
  }

  const stewardsLastLine = () => zk.kubectl("logs -l app.kubernetes.io/component=steward --tail=1");

  before(async () => {
    zk = new Direct("handover");
    await zk.up();
    writer = await zk.startWriter(undefined, { sessionTimeout: 120_000, dialTimeout: 500 });
  });

  for (const follower of [0, 1]) {
    it(`takes writes again within 8 s when the ${follower ? "second" : "first"} possible successor is frozen for two`, async () => {
      const { followers, begins, goOn } = await rollUpToTheLeader();
      const successor = serverPid(zk, followers[follower]!);
      const freeze = async () => {
        await begins;
        process.kill(successor, "SIGSTOP");
        await pause(2000);
        process.kill(successor, "SIGCONT");
      };
      await Promise.all([goOn(), freeze()]);
      await writer.assertIntact(zk.outputs.connectString, { elections: 2, gapSeconds: 8 });
    });
  }

  it("restarts a successor that stays frozen", async () => {
    const { followers, begins, goOn } = await rollUpToTheLeader();
    const successor = serverPid(zk, Math.max(...followers));
    await Promise.all([goOn(), begins.then(() => process.kill(successor, "SIGSTOP"))]);
    await writer.assertIntact(zk.outputs.connectString, { elections: 2 });
  });

  it("lets a drain of a follower's node wait for the leader's restart", async () => {
    const { followers, begins, goOn } = await rollUpToTheLeader();
    const { nodeName } = (await zk.pod(followers[0])).spec!;
    const drain = async () => {
      await begins;
      assert.equal(await mayEvict(followers[0]), false);
      await kubectl(`drain ${nodeName} --pod-selector=app=zookeeper --delete-emptydir-data --timeout=120s`);
    };
    await Promise.all([goOn(), drain().finally(uncordonAll)]);
    await zk.untilReady();
    await writer.assertIntact(zk.outputs.connectString, { elections: 2 });
  });

  it("allows no eviction while a disk's replacement leaves two voters", async () => {
    const [member, other] = await zk.followers();
    const watch = async () => {
      await until("two voters", async () => (await zk.voters()).length === 2);
      assert.equal(await mayEvict(other), false);
    };
    await Promise.all([zk.up({ recovery: { replaceDisk: { id: "two-voters", member } } }), watch()]);
    await writer.assertIntact(zk.outputs.connectString);
  });

  it("waits for an election long after the members have settled, and advises no recovery", async () => {
    const electionsAt = (targetPort: number) => {
      const patch = JSON.stringify({ spec: { ports: [{ port: 3888, targetPort }] } });
      return zk.kubectl("patch service zookeeper-0 zookeeper-1 zookeeper-2 -p", patch);
    };
    await electionsAt(3889);
    await zk.deletePods(0, 1, 2);
    const looking = () => Promise.all([0, 1, 2].map((ordinal) => zk.ask(ordinal, "ruok")));
    await until("the members to look for a leader", looking);
    const lives = await zk.lives();
    const release = async () => {
      await until("the steward to wait", async () => (await stewardsLastLine()).includes("Waiting for an election"));
      // The fault's length.
      await pause(2.5 * SHORT_TIMERS.settleSeconds * 1000);
    };
    await Promise.all([zk.reconcile(), release().finally(() => electionsAt(3888))]);
    assert.deepEqual(await zk.lives(), lives);
    await writer.assertRecovered(zk.outputs.connectString);
  });

  it("replaces a disk without a stall after the leader's Service was made again", async () => {
    const [{ ordinal }, [member]] = [await zk.leader(), await zk.followers()];
    const { metadata, spec } = await zk.get<{ metadata: object; spec: object }>(`service zookeeper-${ordinal}`);
    await zk.kubectl(`delete service zookeeper-${ordinal}`);
    await apply({
      apiVersion: "v1",
      kind: "Service",
      metadata: { ...metadata, uid: undefined, resourceVersion: undefined },
      spec: { ...spec, clusterIP: undefined, clusterIPs: undefined },
    });
    await until("the new address", () => zk.ask(ordinal, "ruok"));
    await zk.up({ recovery: { replaceDisk: { id: "new-address", member } } });
    await writer.assertIntact(zk.outputs.connectString, { elections: 2 });
  });

  it("waits for a new disk that is slow to make, also if the member's pod is deleted meanwhile", async () => {
    const [member] = await zk.followers();
    const name = `zookeeper.${zk.namespace}.${ZONES[member]}`;
    const storageClass = await zk.get<StorageClass>(`storageclass ${name}`);
    const parameters = { ...storageClass.parameters, provisionSeconds: `${3 * SHORT_TIMERS.graceSeconds}` };
    await kubectl(`delete storageclass ${name}`);
    await apply({ ...storageClass, metadata: { name }, parameters });
    const deletePod = async () => {
      await until("the steward to wait", async () => (await stewardsLastLine()).includes("has an unbound PVC"));
      await zk.deletePods(member);
    };
    const [{ stdout }] = await Promise.all([zk.up({ recovery: { replaceDisk: { id: "slow", member } } }), deletePod()]);
    assert.doesNotMatch(stdout, /Restarting/);
    await writer.assertIntact(zk.outputs.connectString);
  });
});
