import assert from "node:assert/strict";
import { helperPods } from "../../../components/pulumi-program/manifests/helper-pods";
import { networkPolicy } from "../../../components/pulumi-program/manifests/network-policy";
import { memberTemplate } from "../../../components/pulumi-program/manifests/stateful-set";
import { stewardJob } from "../../../components/pulumi-program/manifests/steward-job";
import { parse } from "../../../components/pulumi-program/spec/parse";
import { openPorts, type Party } from "../../support/policy";

const PORTS = [2181, 2888, 3888, 7000];

function ensemble(policy: object, name = "zookeeper") {
  const spec = parse({ name, networkPolicy: policy, backup: {} }).spec!;
  const steward = stewardJob(spec, "converge", { files: "files", tenants: "tenants" }).spec!.template;
  const helpers = helperPods(spec);
  const pods = [memberTemplate(spec), steward, helpers.backup!, helpers.restore!].map(({ metadata }): Party => ({
    namespace: "hadoop",
    labels: metadata?.labels,
  }));
  return { pods, open: (from: Party, to = pods[0]!) => openPorts(networkPolicy(spec), from, to, PORTS) };
}

describe("The network policy", () => {
  it("opens the peer ports to the ensemble's own pods, and not to a second ensemble's", () => {
    const { pods, open } = ensemble({ namespaces: ["hadoop"] });
    for (const from of pods) for (const to of pods) assert.deepEqual(open(from, to), [2181, 2888, 3888]);
    for (const from of ensemble({}, "second").pods) for (const to of pods) assert.deepEqual(open(from, to), [2181]);
  });

  it("refuses a pod in another namespace, even one with a member's labels", () => {
    const { pods, open } = ensemble({});
    assert.deepEqual(open({ namespace: "hadoop" }), [2181]);
    assert.deepEqual(open({ ...pods[0], namespace: "other" }), []);
    assert.deepEqual(open({ ip: "10.1.2.3" }), []);
  });

  it("opens the client port to the namespaces, labels and ranges listed, and to nobody else", () => {
    const labels = { app: "hdfs", role: "namenode" };
    const { open } = ensemble({ namespaces: ["hbase"], podLabels: [labels], cidrs: ["10.1.0.0/16"] });
    for (const from of [{ namespace: "hbase" }, { namespace: "hadoop", labels }, { ip: "10.1.2.3" }]) {
      assert.deepEqual(open(from), [2181]);
    }
    for (const from of [
      { namespace: "hadoop", labels: { app: "hdfs" } },
      { namespace: "other", labels },
      { ip: "10.2.0.1" },
    ]) {
      assert.deepEqual(open(from), []);
    }
  });

  it("opens only the metrics port to a monitoring namespace", () => {
    assert.deepEqual(ensemble({ metricsNamespaces: ["monitoring"] }).open({ namespace: "monitoring" }), [7000]);
  });

  it("leaves the namespace's other pods alone", () => {
    assert.deepEqual(
      ensemble({}).open({ namespace: "other" }, { namespace: "hadoop", labels: { app: "hdfs" } }),
      PORTS,
    );
  });
});
