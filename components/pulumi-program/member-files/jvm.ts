import { toMillicores } from "../../common/values/quantity";
import { heapMiB, resources } from "../spec/derived";
import type { Spec } from "../spec/schema";
import { fits, KEYS } from "../spec/zookeeper-keys";

/**
 * The number of cores that the JVM is told it has. With no CPU limit, it would size its thread pools for the whole
 * node. A large heap needs more threads to collect it.
 */
function processors(spec: Spec): number {
  const { requests, limits } = resources(spec);
  const cores = toMillicores(limits.cpu ?? requests.cpu) / 1000;
  return Math.ceil(limits.cpu ? cores : Math.max(cores, heapMiB(spec) / 2048));
}

/** Only numbers and booleans become flags, so no value can inject a flag of its own. */
function settingsAsFlags({ settings }: Spec): string[] {
  return Object.entries(settings).flatMap(([key, value]) => {
    const known = KEYS.get(key);
    return known?.isFlag && fits(known.kind, value) ? [`-D${key}=${value}`] : [];
  });
}

/** A java @argument file. */
export function jvmArgs(spec: Spec): string {
  const heap = heapMiB(spec);
  const cores = processors(spec);
  return [
    `-Xms${Math.floor(heap / 2)}m`,
    `-Xmx${heap}m`,
    `-XX:ActiveProcessorCount=${cores}`,
    // With one core, a worker pool would only add a thread switch to each request.
    ...(cores === 1 ? ["-Dzookeeper.commitProcessor.numWorkerThreads=0"] : []),
    // On few cores the JVM would pick the serial collector, whose pauses on a large heap last longer than syncLimit.
    heap >= 1024 ? "-XX:+UseG1GC" : "-XX:+UseSerialGC",
    // A small heap usually has regions of 1 MiB, and a znode of just over half that size would take a whole region.
    ...(heap >= 1024 && heap < 16384 ? ["-XX:G1HeapRegionSize=8m"] : []),
    // The optimizing compiler needs more memory and CPU than a small member has to spare.
    ...(heap < 512 ? ["-XX:TieredStopAtLevel=1"] : []),
    // These speed up the start: code that runs only then is not compiled, and the JVM's own list of CAs is not read.
    "-XX:Tier3InvocationThreshold=2000",
    "-XX:Tier3MinInvocationThreshold=1000",
    "-XX:Tier3CompileThreshold=10000",
    "-Djavax.net.ssl.trustStore=NONE",
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:-UsePerfData",
    "-Dlogback.configurationFile=/config/logback.xml",
    "-Djava.security.properties=/config/java.security",
    "-Dzookeeper.jmx.log4j.disable=true",
    // In FIPS mode ZooKeeper sends no password, so members could not log in to each other.
    "-Dzookeeper.fips-mode=false",
    ...settingsAsFlags(spec),
    "",
  ].join("\n");
}

/**
 * The user's flags go to the members alone, since an agent or a port would not suit a backup. If they choose a
 * collector, ours is turned off, because the JVM refuses two.
 */
export function memberFlags({ jvmFlags }: Spec): string[] {
  const picksCollector = jvmFlags.some((flag) => /^-XX:\+Use(Serial|Parallel|G1|Z|Shenandoah)GC$/.test(flag));
  return [...(picksCollector ? ["-XX:-UseG1GC", "-XX:-UseSerialGC"] : []), ...jvmFlags];
}

/**
 * Addresses are hardly cached, since the cluster's DNS has a cache of its own. Failed look-ups are cached for longer
 * than it takes to fail at nine names. An election looks every member up for each message, and would otherwise never
 * end while DNS is down.
 */
export const JAVA_SECURITY = "networkaddress.cache.ttl=1\nnetworkaddress.cache.negative.ttl=20\n";

export function kerberosFiles({ kerberos }: Spec): Record<string, string> {
  if (!kerberos) return {};
  return {
    "krb5.conf": `${kerberos.krb5Conf}\n`,
    // The server only accepts tickets and requests none, so it can start while the KDC is down.
    "jaas.conf": `Server {
  com.sun.security.auth.module.Krb5LoginModule required
  useKeyTab=true storeKey=true isInitiator=false keyTab="/kerberos/keytab" principal="${kerberos.principal}";
};
`,
  };
}
