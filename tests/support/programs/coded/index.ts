// An ensemble whose name, namespace and cluster are in code, where no stack file tells of them.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { ZooKeeperEnsemble } from "pulumi-zookeeper";

interface Template {
  metadata: Record<"labels" | "annotations", Record<string, string>>;
  spec: { containers: { ports: { name: string }[] }[] };
}

const ZOO_CFG = "pulumi-zookeeper/zoo.cfg";
const config = new pulumi.Config();
const args = {
  name: "zk",
  namespace: "coded",
  createNamespace: false,
  resources: { requests: { cpu: "10m", memory: "384Mi" } },
  storage: { size: "1Gi" },
  tenants: { hdfs: {}, hbase: {} },
  tls: { secretName: "tls", requireClientCertificate: true },
  backup: { beforeUpdates: false, timeZone: "Asia/Kolkata" },
  protect: true,
  ...config.getObject<object>("change"),
};
const provider = new k8s.Provider("cluster", { context: "prod" });

/** Adds any label, and takes out the metrics exporter, so that asking for a PodMonitor restarts no member. */
const transform: pulumi.ResourceTransform = ({ type, props, opts }) => {
  if (type !== "kubernetes:apps/v1:StatefulSet") return undefined;
  const { metadata, spec } = (props.spec as { template: Template }).template;
  Object.assign(metadata.labels, config.getObject("labels"));
  metadata.annotations[ZOO_CFG] = metadata.annotations[ZOO_CFG]!.replace(/^metricsProvider.*\n/gm, "");
  for (const container of spec.containers) container.ports = container.ports.filter(({ name }) => name !== "metrics");
  return { props, opts };
};

const renamed = config.get("renamed");
export const { connectString, login, tenants } = new ZooKeeperEnsemble(renamed ?? "ensemble", args, {
  provider,
  transforms: [transform],
  aliases: renamed ? [{ name: "ensemble" }] : [],
});
