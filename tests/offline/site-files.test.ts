import assert from "node:assert/strict";
import { type SiteFiles, siteXmlFiles } from "../../components";
import { sharedSiteFiles, tenantSiteFiles } from "../../components/pulumi-program/clients/site-files";
import { tenants } from "../../components/pulumi-program/spec/derived";
import { parse } from "../../components/pulumi-program/spec/parse";
import { fetchParts } from "../support/fetched";
import { Installation } from "../support/hadoop/daemons";
import { scratchFolder } from "../support/shell";

const ADDRESSES = [
  { host: "a.example.com", port: 30001 },
  { host: "b.example.com", port: 30002 },
];
const quorum = "a.example.com:30001,b.example.com:30002";
const specOf = (args: object) => parse(args).spec ?? assert.fail("the args are refused");
type Settings = Record<"core" | "shownSecrets" | "hbase" | "hive", object>;
const read = (...layers: SiteFiles[]) =>
  new Installation(scratchFolder("site"), siteXmlFiles(...layers), ["hbase", "hive"]).answer<Settings>("ReadSettings");

describe("the site files, read by the products' own classes", () => {
  before(() => fetchParts("jars"));

  it("lead HBase and Hive to every member, each at its own port", async () => {
    const { hbase, hive } = await read(sharedSiteFiles(specOf({}), ADDRESSES));
    assert.deepEqual(hbase, { quorum, master: "/hbase/master", tls: false, socket: "default" });
    const paths = { servers: "hiveserver2", locks: "hive_zookeeper_namespace" };
    assert.deepEqual(hive, { quorum, ...paths, discovery: true, tls: false, problems: {} });
  });

  it("keep HBase and Hive in their subtrees as tenants, over TLS", async () => {
    const spec = specOf({ tenants: { hbase: {}, hive: {} }, tls: { secretName: "tls" } });
    const { hbase, hive } = await read(...tenants(spec).map((tenant) => tenantSiteFiles(spec, tenant, ADDRESSES, [])));
    const socket = "org.apache.zookeeper.ClientCnxnSocketNetty";
    assert.deepEqual(hbase, { quorum, master: "/hbase/hbase/master", tls: true, socket });
    const paths = { servers: "hive/hiveserver2", locks: "hive/hive_zookeeper_namespace" };
    assert.deepEqual(hive, { quorum, ...paths, discovery: true, tls: true, problems: {} });
  });

  it("hide a tenant's password from the page /conf, and all that Hadoop hides by default", async () => {
    const spec = specOf({ tenants: { hdfs: {} } });
    const { shownSecrets } = await read(tenantSiteFiles(spec, tenants(spec)[0]!, ADDRESSES, ["secret"]), {
      "hive-site": {},
    });
    assert.deepEqual(shownSecrets, []);
  });

  it("give Hadoop any text back as it was, and leave it to expand variables", async () => {
    const literal = {
      markup: `</value><!-- &amp; "a" 'b' ]]> <?c?>`,
      "name<&>": "two\r\nlines\tand é😀",
      password: "digest:hdfs:$a{b}$&\\",
    };
    const { core } = await read({ "core-site": { ...literal, expanded: "nn${id}" }, "hive-site": {} });
    assert.deepEqual(core, { ...literal, expanded: "nn1" });
  });
});
