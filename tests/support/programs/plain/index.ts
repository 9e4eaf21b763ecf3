import { argsFromConfig, ZooKeeperEnsemble } from "pulumi-zookeeper";

export const { namespace, connectString, externalConnectString, hadoopConfig, externalHadoopConfig } =
  new ZooKeeperEnsemble("zookeeper", argsFromConfig());
