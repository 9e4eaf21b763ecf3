// Asks for the component as a generated SDK does: by its token, through the plugin.
import * as pulumi from "@pulumi/pulumi";

class Ensemble extends pulumi.ComponentResource {
  declare readonly connectString: pulumi.Output<string>;

  constructor(name: string, args: pulumi.Inputs) {
    super("zookeeper:index:ZooKeeperEnsemble", name, { ...args, connectString: undefined }, {}, true);
  }
}

const replicas = new pulumi.Config().getNumber("replicas") ?? 1;
const args = { namespace: pulumi.output("remote"), replicas, storage: { size: "1Gi" } };
export const { connectString } = new Ensemble("remote", args);
