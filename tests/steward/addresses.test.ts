import assert from "node:assert/strict";
import { TIMERS_VARIABLE } from "../../components/common/contract/timers";
import { Direct } from "../support/direct";
import { ADOPT, adopting, deployHandWritten } from "../support/hand-written";
import { knockDuring } from "../support/knocker";
import { run, until } from "../support/shell";
import { OWN_TIMERS, SHORT_TIMERS } from "../support/timers";
import { changePods } from "../support/webhook";
import { Writer } from "../support/writer";

/** On a busy machine kube-proxy needs more than its usual second. The benchmark counts hangs at the product's own pace. */
function lingerLonger(lingerSeconds = 4) {
  const variables: Record<string, object> = {
    steward: { name: TIMERS_VARIABLE, value: JSON.stringify({ ...SHORT_TIMERS, lingerSeconds }) },
    zookeeper: { name: "LINGER_SECONDS", value: `${lingerSeconds}` },
  };
  return changePods("linger", { objectSelector: { matchLabels: OWN_TIMERS } }, ({ spec }) => [
    { op: "add", path: "/spec/containers/0/env/-", value: variables[spec!.containers[0]!.name] },
  ]);
}

/** kube-proxy has no rule for a Service that was deleted, nor for some milliseconds when one gets its first pod. */
const refuseWhatKubeProxyLeaves = () => run("iptables", "-A OUTPUT -d 10.96.0.0/16 -j REJECT".split(" "));

const silenceDns = (how: "-I" | "-D") => run("iptables", `${how} INPUT -p udp --dport 53 -j DROP`.split(" "));

describe("a client that waits a whole session for a connection to a member's Service", function () {
  this.bail(true);
  const config = { labels: OWN_TIMERS, placement: { allowSharedHosts: true }, rollout: { minReadySeconds: 0 } };
  const zk = new Direct("addresses", { ...config, recovery: ADOPT }, adopting("addresses"));
  zk.writerOptions = { dialTimeout: 10_000 };

  async function assertNoneHangs(ordinals: number[], update: () => Promise<unknown>) {
    const { hung, refused } = await knockDuring(zk.namespace, ordinals, update);
    assert.ok(refused > 0, "no connection met a member that was down");
    assert.equal(hung, 0);
    assert.doesNotMatch(await zk.kubectl("get services -o jsonpath={..selector}"), /component/);
  }

  before(() => Promise.all([lingerLonger(), refuseWhatKubeProxyLeaves(), deployHandWritten(zk.namespace)]));

  it("is never left waiting in an adoption, or in the rolls that follow it", () =>
    assertNoneHangs([0, 1, 2], () => zk.up()));

  it("is never left waiting when a member leaves, and keeps its session through a roll", async () => {
    const writer = await zk.given({ replicas: 4, recovery: undefined });
    await assertNoneHangs([0, 1, 2, 3], () => zk.up({ replicas: 3, logLevel: "warn" }));
    await writer.assertIntact(zk.outputs.connectString, { elections: 2 });
    await writer.stop();
  });

  it("has a new leader while cluster DNS is silent, and an update outwaits that", async () => {
    const ips = await zk.kubectl("get services zookeeper-0 zookeeper-1 zookeeper-2 -o jsonpath={..clusterIP}");
    const connectString = ips.replace(/(\S+) ?/g, "$1:2181,").slice(0, -1);
    const writer = await Writer.start(connectString, { ...zk.clientOptions, sessionTimeout: 120_000 });
    const { ordinal } = await zk.leader();
    await silenceDns("-I");
    const update = zk.deletePods(ordinal).then(async () => {
      await writer.nextWrite();
      return zk.reconcile();
    });
    const blamesDns = async () => (await zk.steps("StewardWaits")).join().includes("Check the cluster's DNS");
    await Promise.race([update, until("the steward to blame DNS", blamesDns, 240)]).finally(() => silenceDns("-D"));
    await update;
    await writer.assertRecovered(connectString);
  });
});
