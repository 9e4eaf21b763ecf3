// What Hadoop, YARN, HBase and Hive need to know of the ensemble.
import { digestId } from "../../common/zookeeper/acl";
import { clientProtocol, type Tenant, tenants } from "../spec/derived";
import type { Spec } from "../spec/schema";
import { type Address, connectString } from "./connect";
import type { Properties, SiteFiles } from "./outputs";

const NO_SETTINGS: SiteFiles = { "core-site": {}, "hdfs-site": {}, "yarn-site": {}, "hbase-site": {}, "hive-site": {} };
const NETTY = "org.apache.zookeeper.ClientCnxnSocketNetty";

interface Client {
  readonly addresses: readonly Address[];
  readonly tls: boolean;
  /** The tenant's top znode, or "" if there are no tenants. */
  readonly root: string;
  readonly acl?: string;
  readonly auth?: string;
}

/**
 * The keys whose values a daemon's /conf page hides. This list replaces Hadoop's own, so it must cover all of that list
 * too.
 */
const HIDDEN_KEYS = [
  String.raw`(ha\.zookeeper|hadoop\.zk)\.auth$`,
  "(secret|pass|password|credential|token)$",
  "oauth.*(secret|pass|token)",
  String.raw`fs\..*(key|token|encryption|proxy|auth)`,
  "sensitive-config-keys",
].join();

function credentials(prefix: string, { acl, auth }: Client): Properties {
  return {
    ...(acl && { [`${prefix}.acl`]: acl }),
    ...(auth && { [`${prefix}.auth`]: auth, "hadoop.security.sensitive-config-keys": HIDDEN_KEYS }),
  };
}

const hadoopTls = ({ tls }: Client): Properties => (tls ? { "hadoop.zk.ssl.enabled": "true" } : {});

/** Each failed reconnect counts as one try. With Hadoop's default of 3, a ZKFC that has a request under way exits. */
const ELECTOR_RETRIES = { "ha.failover-controller.active-standby-elector.zk.op.retries": "120" };

/** By default Hive puts each of these znodes at the root, which is locked. */
function hiveFeaturePaths(addresses: readonly Address[], root: string): Properties {
  return {
    "hive.zookeeper.killquery.namespace": `${root}/killQueries`.slice(1),
    "hive.server2.active.passive.ha.registry.namespace": `${root}/hs2ActivePassiveHA`.slice(1),
    "hive.cluster.delegation.token.store.zookeeper.znode": `${root}/hivedelegation`,
    "hive.llap.zk.registry.namespace": `${root}/llap`.slice(1),
    // LLAP's token store has no key for its path, so it gets a chroot.
    "hive.llap.zk.sm.connectionString": connectString(addresses) + root,
  };
}

// HDFS and YARN create every ancestor of their paths, so under a locked root they need a chroot.
const PRODUCTS: Record<Tenant["kind"], (client: Client) => SiteFiles> = {
  hdfs: (client) => ({
    "core-site": {
      "ha.zookeeper.quorum": connectString(client.addresses) + client.root,
      "ha.zookeeper.session-timeout.ms": "10000",
      ...ELECTOR_RETRIES,
      ...credentials("ha.zookeeper", client),
      ...hadoopTls(client),
    },
    "hdfs-site": { "dfs.ha.automatic-failover.enabled": "true" },
  }),
  yarn: (client) => ({
    "yarn-site": {
      // Hadoop 3.5 reads only the second of these two keys.
      "hadoop.zk.address": connectString(client.addresses) + client.root,
      "yarn.resourcemanager.zk-address": connectString(client.addresses) + client.root,
      "yarn.resourcemanager.recovery.enabled": "true",
      "yarn.resourcemanager.store.class": "org.apache.hadoop.yarn.server.resourcemanager.recovery.ZKRMStateStore",
      ...ELECTOR_RETRIES,
      ...credentials("hadoop.zk", client),
      ...hadoopTls(client),
    },
  }),
  hbase: ({ addresses, root, tls }) => ({
    "hbase-site": {
      "hbase.zookeeper.quorum": connectString(addresses),
      "hbase.zookeeper.property.clientPort": `${addresses[0]?.port}`,
      "zookeeper.znode.parent": `${root}/hbase`,
      ...(tls && {
        "hbase.zookeeper.property.client.secure": "true",
        "hbase.zookeeper.property.clientCnxnSocket": NETTY,
      }),
    },
  }),
  hive: ({ addresses, root, tls }) => ({
    "hive-site": {
      // No chroot: Beeline puts this in a JDBC URL, where it would be read as the database.
      "hive.zookeeper.quorum": connectString(addresses),
      "hive.zookeeper.client.port": `${addresses[0]?.port}`,
      "hive.zookeeper.namespace": `${root}/hive_zookeeper_namespace`.slice(1),
      "hive.server2.support.dynamic.service.discovery": "true",
      "hive.server2.zookeeper.namespace": `${root}/hiveserver2`.slice(1),
      ...(root && hiveFeaturePaths(addresses, root)),
      ...(tls && { "hive.zookeeper.ssl.client.enable": "true" }),
    },
  }),
  other: () => ({}),
};

const usesTls = (spec: Spec): boolean => clientProtocol(spec) !== "plaintext";

/** With tenants, these files are empty. The root is then locked, so settings without a tenant's path would not work. */
export function sharedSiteFiles(spec: Spec, addresses: readonly Address[]): SiteFiles {
  if (tenants(spec).length > 0) return NO_SETTINGS;
  const client = { addresses, tls: usesTls(spec), root: "" };
  return Object.values(PRODUCTS).reduce((files, product) => ({ ...files, ...product(client) }), NO_SETTINGS);
}

/**
 * During a rotation a client sends both passwords, so that it can read the znodes that clients with the old one still
 * create.
 */
export function tenantSiteFiles(
  spec: Spec,
  tenant: Tenant,
  addresses: readonly Address[],
  passwords: readonly string[],
): SiteFiles {
  const { name, kind, principals } = tenant;
  const ids =
    tenant.auth === "sasl"
      ? principals.map((id) => `sasl:${id}`)
      : passwords.map((one) => `digest:${digestId(name, one)}`);
  return PRODUCTS[kind]({
    addresses,
    tls: usesTls(spec),
    root: `/${name}`,
    acl: ids.map((id) => `${id}:cdrwa`).join(","),
    auth: passwords.map((password) => `digest:${name}:${password}`).join(","),
  });
}

export function clientJvmFlags(spec: Spec, { kind }: Tenant): string[] {
  return [
    // Without this flag, a client asks for a ticket for whichever host name it has dialled.
    ...(spec.kerberos ? [`-Dzookeeper.server.principal=${spec.kerberos.principal}`] : []),
    ...(usesTls(spec) && kind === "other"
      ? ["-Dzookeeper.client.secure=true", `-Dzookeeper.clientCnxnSocket=${NETTY}`]
      : []),
  ];
}
