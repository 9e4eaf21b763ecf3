import assert from "node:assert/strict";
import { sharedSiteFiles, tenantSiteFiles } from "../../../components/pulumi-program/clients/site-files";
import { tenants } from "../../../components/pulumi-program/spec/derived";
import { parse } from "../../../components/pulumi-program/spec/parse";

const ADDRESSES = [
  { host: "a", port: 2181 },
  { host: "b", port: 2181 },
];
const specOf = (args: object) => parse(args).spec ?? assert.fail("the args are refused");

describe("Hive's site file", () => {
  it("leaves every path at Hive's default without tenants", () => {
    assert.deepEqual(sharedSiteFiles(specOf({}), ADDRESSES)["hive-site"], {
      "hive.zookeeper.quorum": "a:2181,b:2181",
      "hive.zookeeper.client.port": "2181",
      "hive.zookeeper.namespace": "hive_zookeeper_namespace",
      "hive.server2.support.dynamic.service.discovery": "true",
      "hive.server2.zookeeper.namespace": "hiveserver2",
    });
  });

  it("puts every path under a tenant's top znode, with a quorum that fits a JDBC URL", () => {
    const spec = specOf({ tenants: { sales: { kind: "hive" } } });
    const [files] = tenants(spec).map((tenant) => tenantSiteFiles(spec, tenant, ADDRESSES, []));
    assert.deepEqual(files?.["hive-site"], {
      "hive.zookeeper.quorum": "a:2181,b:2181",
      "hive.zookeeper.client.port": "2181",
      "hive.zookeeper.namespace": "sales/hive_zookeeper_namespace",
      "hive.server2.support.dynamic.service.discovery": "true",
      "hive.server2.zookeeper.namespace": "sales/hiveserver2",
      "hive.zookeeper.killquery.namespace": "sales/killQueries",
      "hive.server2.active.passive.ha.registry.namespace": "sales/hs2ActivePassiveHA",
      "hive.cluster.delegation.token.store.zookeeper.znode": "/sales/hivedelegation",
      "hive.llap.zk.registry.namespace": "sales/llap",
      "hive.llap.zk.sm.connectionString": "a:2181,b:2181/sales",
    });
  });
});
