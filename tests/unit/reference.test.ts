import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { referToEnsemble, type TenantAccess } from "../../components";
import { pickTenant, usable } from "../../components/reference";
import { mockResources, valueOf } from "../support/mocks";

const files = (quorum: string) => ({ "core-site": { "ha.zookeeper.quorum": quorum } });
const hdfs: TenantAccess = {
  path: "/hdfs",
  connectString: "in/hdfs",
  siteFiles: files("in/hdfs"),
  externalSiteFiles: files("out/hdfs"),
  jvmFlags: [],
};

describe("a reference to an ensemble in another stack", () => {
  it("picks the settings by tenant and by side, and needs only the outputs that are read", async () => {
    const outputs = { hadoopConfig: files("in"), externalHadoopConfig: files("out"), tenants: { hdfs } };
    await mockResources(() => ({ outputs, secretOutputNames: ["tenants"] }));
    const ensemble = referToEnsemble("organization/zookeeper/prod");
    const choices = [{}, { external: true }, { tenant: "hdfs" }, { tenant: "hdfs", external: true }];
    const picked = choices.map((choice) => ensemble.siteFiles(choice));
    assert.deepEqual(await Promise.all(picked.map(valueOf)), ["in", "out", "in/hdfs", "out/hdfs"].map(files));
    assert.deepEqual(await Promise.all(picked.map(pulumi.isSecret)), [false, false, true, true]);
  });

  it("names the tenants that exist when asked for another", () => {
    assert.throws(() => pickTenant({ hdfs }, "hdsf"), /no tenant "hdsf". Its tenants: hdfs/);
  });

  it("hands out no settings that would leave Hadoop without ZooKeeper", () => {
    assert.throws(() => usable({ "core-site": {}, "hdfs-site": {} }), /Name a tenant/);
    assert.throws(() => usable(undefined), /external.enabled/);
  });
});
