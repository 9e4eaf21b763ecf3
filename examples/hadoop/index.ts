import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { referToEnsemble, type SiteFiles, siteXmlFiles } from "pulumi-zookeeper";

const config = new pulumi.Config();
const zookeeper = referToEnsemble(config.require("zookeeperStack"));
const namespace = config.get("namespace") ?? zookeeper.namespace;
const external = config.getBoolean("external");
const tenants = config.getObject<string[]>("tenants") ?? [];
/** The platform's own settings, by site file. */
const properties = config.getObject<SiteFiles>("properties") ?? {};

function files(tenant?: string): pulumi.Output<Record<string, string>> {
  return zookeeper.siteFiles({ tenant, external }).apply((settings) => siteXmlFiles(settings, properties));
}

// Pulumi names each object after its resource and renames it at a change, so a workload that mounts it restarts.
const metadata = { namespace };

/** Without tenants, every daemon mounts this. */
export const configMapName =
  tenants.length === 0
    ? new k8s.core.v1.ConfigMap("hadoop-site", { metadata, data: files() }).metadata.name
    : undefined;

/** A tenant's files hold its password, so each tenant's daemons mount a Secret of their own. */
export const secretNames = Object.fromEntries(
  tenants.map((tenant) => [
    tenant,
    new k8s.core.v1.Secret(`${tenant}-site`, { metadata, stringData: files(tenant) }).metadata.name,
  ]),
);
