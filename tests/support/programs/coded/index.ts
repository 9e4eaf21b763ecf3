// An ensemble whose name, namespace and cluster are in code, where no stack file tells of them.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { ZooKeeperEnsemble } from "pulumi-zookeeper";

const args = {
  name: "zk",
  namespace: "coded",
  createNamespace: false,
  resources: { requests: { cpu: "10m", memory: "384Mi" } },
  storage: { size: "1Gi" },
  tenants: { hdfs: {}, hbase: {} },
  tls: { secretName: "tls", requireClientCertificate: true },
  backup: { beforeUpdates: false },
  ...new pulumi.Config().getObject<object>("change"),
};
const provider = new k8s.Provider("cluster", { context: "prod" });

export const { connectString, tenants } = new ZooKeeperEnsemble("ensemble", args, { provider });
