import { argsFromConfig, ZooKeeperEnsemble } from "./components";

export const {
  namespace,
  priorityClassName,
  adminSecretName,
  connectString,
  nodePort,
  externalConnectString,
  members,
  hadoopConfig,
  externalHadoopConfig,
  certificateNames,
  tenants,
} = new ZooKeeperEnsemble("zookeeper", argsFromConfig());
