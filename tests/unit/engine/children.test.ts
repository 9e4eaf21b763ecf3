import assert from "node:assert/strict";
import { ZooKeeperEnsemble } from "../../../components";
import type { ZooKeeperEnsembleArgs } from "../../../components/pulumi-program/spec/args";
import { mockResources, valueOf } from "../../support/mocks";
import { until } from "../../support/shell";

/** Each resource as "type logical-name object-name". */
async function graph(args: ZooKeeperEnsembleArgs) {
  const registered = await mockResources();
  await valueOf(new ZooKeeperEnsemble("zk", args).connectString);
  await until("the last child", () => registered.some(({ name }) => name === "zk-applied"));
  const objectName = (inputs: { metadata?: { name?: string } }) => inputs.metadata?.name ?? "";
  return registered
    .filter(({ name }) => /^zk(-|$)/.test(name))
    .map(({ type, name, inputs }) =>
      `${type.replace(/^kubernetes:.*:/, "")} ${name} ${objectName(inputs as object)}`.trim(),
    )
    .sort();
}

const DEFAULT = [
  "ConfigMap zk-record zookeeper-record",
  "ConfigMap zk-steward",
  "ConfigMap zk-steward-tenants",
  "CronJob zk-repair zookeeper-repair",
  "Job zk-converge",
  "Job zk-prepare",
  "NamespacePatch zk-namespace hadoop",
  "PodDisruptionBudget zk-pdb zookeeper-pdb",
  "PriorityClass zk-priority zookeeper.hadoop",
  "Role zk-steward zookeeper-steward",
  "RoleBinding zk-steward zookeeper-steward",
  "Secret zk-admin zookeeper-admin",
  "Secret zk-login-v1 zookeeper-login-v1",
  "Secret zk-peer-login zookeeper-peer-login",
  "Service zk-external zookeeper-external",
  "Service zk-headless zookeeper",
  "Service zk-member-0 zookeeper-0",
  "Service zk-member-1 zookeeper-1",
  "Service zk-member-2 zookeeper-2",
  "ServiceAccount zk-steward zookeeper-steward",
  "StatefulSet zk-members zookeeper",
  "random:index/randomPassword:RandomPassword zk-admin",
  "random:index/randomPassword:RandomPassword zk-login-v1",
  "random:index/randomPassword:RandomPassword zk-peer-login",
  "zookeeper:index:Applied zk-applied",
  "zookeeper:index:ZooKeeperEnsemble zk",
];

// A renamed child is a deleted one to every deployed stack. Give it an alias before changing these lists.
describe("the resource graph", () => {
  it("has these children by default", async () => {
    assert.deepEqual(await graph({}), DEFAULT);
  });

  it("has these too with every feature on", async () => {
    const children = await graph({
      zones: ["a", "B_1", "a"],
      storage: { provisioner: "csi.example.com", reclaimPolicy: "Delete" },
      external: { perMember: true },
      backup: { remote: { url: "s3://bucket/prefix" } },
      tenants: { hdfs: { passwordVersion: 2, acceptPrevious: true }, hbase: {} },
      tls: { issuer: { name: "ca" } },
      networkPolicy: {},
      metrics: { podMonitor: true, prometheusRule: true, dashboard: true },
    });
    assert.deepEqual(
      children.filter((child) => !DEFAULT.includes(child)),
      [
        "Certificate zk-certificate zookeeper",
        "ConfigMap zk-dashboard zookeeper-dashboard",
        "CronJob zk-backup zookeeper-backup",
        "Namespace zk-namespace hadoop",
        "NetworkPolicy zk-network-policy zookeeper",
        "PodMonitor zk-monitor zookeeper",
        "PrometheusRule zk-alerts zookeeper",
        "Secret zk-tenant-hdfs zookeeper-tenant-hdfs",
        "Service zk-external-0 zookeeper-0-external",
        "Service zk-external-1 zookeeper-1-external",
        "Service zk-external-2 zookeeper-2-external",
        "ServiceAccount zk-bucket-account zookeeper-bucket-access",
        "StorageClass zk-storage-a zookeeper.hadoop.a",
        "StorageClass zk-storage-b-1 zookeeper.hadoop.b-1",
        "random:index/randomPassword:RandomPassword zk-tenant-hdfs-v1",
        "random:index/randomPassword:RandomPassword zk-tenant-hdfs-v2",
      ],
    );
  });

  it("has one more for an adoption, and with zones two that read the nodes", async () => {
    const children = await graph({ zones: ["a"], recovery: { adopt: { id: "1", statefulSet: "zookeeper" } } });
    assert.deepEqual(
      children.filter((child) => !DEFAULT.includes(child)),
      [
        "ClusterRole zk-adopt zookeeper-adopt.hadoop",
        "ClusterRoleBinding zk-adopt zookeeper-adopt.hadoop",
        "ConfigMap zk-adoption zookeeper-adoption",
      ],
    );
  });

  it("leaves out the namespace, the priority class and the NodePort when told to", async () => {
    const children = await graph({
      createNamespace: false,
      priorityClass: { name: "high", create: false },
      external: { enabled: false },
    });
    assert.deepEqual(
      DEFAULT.filter((child) => !children.includes(child)).map((child) => child.split(" ")[1]),
      ["zk-namespace", "zk-priority", "zk-external"],
    );
  });
});
